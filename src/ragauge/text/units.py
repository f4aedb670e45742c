"""Units of measure, currencies and scale words, under the names that people write."""

import math
from typing import NamedTuple


class Unit(NamedTuple):
    """A value in this unit is `value * factor + offset` in its dimension's base unit."""

    dimension: str
    factor: float = 1.0
    offset: float = 0.0

    def convert(self, value: float, to: "Unit") -> float:
        return value if self == to else (value * self.factor + self.offset - to.offset) / to.factor


PERCENT = Unit("percent")
CLOCK = Unit("clock")
"""Minutes since midnight."""
_DAY = 86_400
_YEAR = 365.25 * _DAY

# A name that ends in "(s)" also has a plural.
_NAMES = {
    PERCENT: "%, ％, percent, per cent, pct, prozent, percentage point(s), pp",
    Unit("percent", 0.01): "basis point(s), bps",
    Unit("dollars"): "$, us$, usd, dollar(s), us dollar(s), 美元",
    Unit("dollars", 0.01): "¢, cent(s)",
    Unit("euros"): "€, eur, euro(s), 欧元",
    Unit("sterling"): "£, gbp, pound(s) sterling",
    Unit("yen or yuan"): "¥, jpy, yen, cny, rmb, yuan, 元",
    Unit("rupees"): "₹, inr, rupee(s)",
    Unit("francs"): "chf, franc(s), franken",
    Unit("length", 1e-3): "mm, millimeter(s), millimetre(s)",
    Unit("length", 1e-2): "cm, centimeter(s), centimetre(s)",
    Unit("length"): "m, meter(s), metre(s), metern, 米",
    Unit("length", 1e3): "km, kilometer(s), kilometre(s), kilometern, 公里",
    Unit("length", 0.0254): "inch, inches",
    Unit("length", 0.3048): "ft, foot, feet",
    Unit("length", 0.9144): "yd, yard(s)",
    Unit("length", 1609.344): "mi, mile(s)",
    Unit("area"): "m², m2, sq m, square meter(s), square metre(s)",
    Unit("area", 1e6): "km², km2, sq km, square kilometer(s), square kilometre(s)",
    Unit("area", 0.092903): "sq ft, square foot, square feet",
    Unit("area", 2_589_988): "sq mi, square mile(s)",
    Unit("area", 4046.86): "acre(s)",
    Unit("area", 1e4): "hectare(s)",
    Unit("volume", 1e-3): "ml, milliliter(s), millilitre(s)",
    Unit("volume"): "l, liter(s), litre(s)",
    Unit("volume", 3.78541): "gallon(s)",
    Unit("mass", 1e-6): "mcg, µg, μg, microgram(s)",
    Unit("mass", 1e-3): "mg, milligram(s)",
    Unit("mass"): "g, gram(s), gramm",
    Unit("mass", 1e3): "kg, kilo(s), kilogram(s), kilogramm, 公斤",
    Unit("mass", 1e6): "tonne(s), metric ton(s), tonnen",
    Unit("mass", 28.3495): "oz, ounce(s)",
    Unit("mass", 453.592): "lb(s), pound(s)",
    Unit("duration", 1e-3): "ms, millisecond(s)",
    Unit("duration"): "sec(s), second(s), sekunden",
    Unit("duration", 60): "min(s), minute(s), minuten, 分钟",
    Unit("duration", 3600): "h, hr(s), hour(s), stunden, 小时",
    Unit("duration", _DAY): "day(s), business day(s), working day(s), calendar day(s), tage, tagen",
    Unit("duration", 7 * _DAY): "week(s), wochen",
    Unit("duration", _YEAR / 12): "month(s), monate, monaten",
    Unit("duration", _YEAR): "yr(s), year(s), jahre, jahren",
    Unit("duration", 10 * _YEAR): "decade(s)",
    Unit("speed"): "km/h, kph, kilometers per hour, kilometres per hour",
    Unit("speed", 1.609344): "mph, miles per hour, miles an hour",
    Unit("data", 1e3): "kb, kilobyte(s)",
    Unit("data", 1e6): "mb, megabyte(s)",
    Unit("data", 1e9): "gb, gigabyte(s)",
    Unit("data", 1e12): "tb, terabyte(s)",
    Unit("power"): "watt(s)",
    Unit("power", 1e3): "kw, kilowatt(s)",
    Unit("power", 1e6): "mw, megawatt(s)",
    Unit("power", 1e9): "gw, gigawatt(s)",
    Unit("temperature"): "°c, ° c, ℃, degrees c, celsius, degrees celsius, grad celsius",
    Unit("temperature", 5 / 9, -160 / 9): "°f, ° f, ℉, degrees f, fahrenheit, degrees fahrenheit",
}
UNITS = {
    name.replace("(s)", ending): unit
    for unit, names in _NAMES.items()
    for name in names.split(", ")
    for ending in ("", "s")
}
CURRENCY_MARKS = tuple("$ us$ € £ ¥ ₹ usd eur gbp jpy cny rmb inr chf".split())

SCALES = {
    name: math.pow(10, power)
    for power, names in {
        2: "hundred",
        3: "thousand tausend 千",
        4: "万",
        5: "lakh",
        6: "million millionen mio mn mln 百万",
        7: "crore 千万",
        8: "亿",
        9: "billion bn bln milliarde milliarden mrd",
        12: "trillion tn billionen 万亿",
    }.items()
    for name in names.split()
}
MONEY_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
"""Letters that are scales after a sum of money, and may be units elsewhere."""
