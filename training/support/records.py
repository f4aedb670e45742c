"""Made-up records and tables, with descriptions of them that are right or wrong by construction."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from ragauge.text.schedules import DAYS
from training.support.rows import Row, joined

NAMES = "Alder Brio Corvo Dune Ember Fable Gale Harlow Isla Juniper Koa Lumen Mira Nook".split()
CITIES = "Ashford Bellmont Carraway Dover Elmhurst Fairview Granby Holloway".split()
REVIEWERS = ("Customers", "Reviewers", "Some visitors", "Several reviews")


@dataclass(frozen=True)
class Kind:
    """`flags` maps a key to its wording. Each opinion is a review and a fair report of it."""

    noun: str
    categories: tuple[str, ...]
    flags: dict[str, str]
    praise: tuple[tuple[str, str], ...]
    complaints: tuple[tuple[str, str], ...]


KINDS = (
    Kind(
        "restaurant",
        ("Thai", "Seafood", "Pizza", "Brunch", "Cocktails", "Vegan", "Bakery"),
        {
            "delivery": "delivery",
            "terrace": "a terrace",
            "live_music": "live music",
            "highChairs": "high chairs",
            "table_booking": "table booking",
            "wifi": "Wi-Fi",
        },
        (
            (
                "Our waiter was so sweet and kept checking on us all night!",
                "the friendly, attentive service",
            ),
            (
                "Best noodles I have had in ages, and the plates are huge.",
                "the tasty noodles and generous portions",
            ),
            ("Loved sitting by the window looking out at the ocean.", "the ocean view"),
            (
                "Really cheap for what you get, we will be back for sure.",
                "the good value for money",
            ),
            (
                "The fish was super fresh and cooked just right.",
                "the freshness and quality of the fish",
            ),
        ),
        (
            (
                "We sat there for almost an hour before any food showed up.",
                "long waits and slow service",
            ),
            ("My burger came out cold and tasted of nothing at all.", "cold, bland food"),
            (
                "Way too pricey, twenty bucks for a tiny salad is a joke.",
                "high prices and small portions",
            ),
        ),
    ),
    Kind(
        "hotel",
        ("Boutique", "Resort", "Hostel", "Business", "Spa", "Family"),
        {
            "pool": "a pool",
            "gym": "a gym",
            "airportShuttle": "an airport shuttle",
            "room_service": "room service",
            "laundry": "laundry",
            "sauna": "a sauna",
        },
        (
            (
                "The room was spotless and I slept like a baby in that bed.",
                "the clean rooms and comfortable beds",
            ),
            (
                "You can walk to the old town in five minutes from here.",
                "the convenient location near the old town",
            ),
            ("Everyone at the front desk went out of their way to help us.", "the helpful staff"),
            (
                "Breakfast had so many things to choose from, all of it delicious.",
                "the varied and delicious breakfast",
            ),
        ),
        (
            ("We could hear traffic all night long and barely slept.", "noise at night"),
            ("The shower was broken and nobody ever came to fix it.", "maintenance problems"),
            ("The man at reception was rude when we asked for towels.", "rude staff"),
        ),
    ),
    Kind(
        "shop",
        ("Bicycles", "Books", "Hardware", "Flowers", "Electronics", "Gifts"),
        {
            "repairs": "repairs",
            "gift_wrapping": "gift wrapping",
            "wheelchairAccess": "wheelchair access",
            "loyalty_card": "a loyalty card",
            "rentals": "rentals",
        },
        (
            ("They have just about everything you could ever want in stock.", "the wide selection"),
            (
                "The owner really knows her stuff and gave me great advice.",
                "the knowledgeable owner",
            ),
            ("I was in and out in two minutes, no line at all.", "the quick service"),
        ),
        (
            ("They would not give me my money back for a broken lamp.", "being refused a refund"),
            (
                "The aisles are so cramped and messy that I could not find anything.",
                "the cramped, disorganized layout",
            ),
        ),
    ),
)


def make_records(count: int, random: Random) -> Iterator[Row]:
    for number in range(count):
        place = _Place(random.choice(KINDS), random)
        tellers = [place.introduction, place.hours, place.amenities, place.rating]
        tellers += [place.praise, place.complaint]
        wrong = random.choice(tellers) if random.random() < 0.5 else None
        sentences = [(tell(tell != wrong), tell != wrong) for tell in tellers]
        yield joined("records", f"record-{number}", (place.written(),), None, sentences)


class _Place:
    """Each telling method gives a true sentence or a false one."""

    def __init__(self, kind: Kind, random: Random) -> None:
        self.kind, self.random = kind, random
        self.name = f"{random.choice(NAMES)} {random.choice(['House', 'Corner', '& Co', 'Place'])}"
        self.city, self.stars = random.choice(CITIES), random.choice([2.5, 3.0, 3.5, 4.0, 4.5])
        self.address = f"{random.randint(2, 990)} {random.choice(NAMES)} St"
        self.categories = random.sample(kind.categories, 3)
        self.flags = {key: random.choice([True, True, False, None]) for key in kind.flags}
        self.flags |= zip(random.sample(list(kind.flags), 3), (True, True, False), strict=True)
        self.split = random.randint(3, 5)
        self.times = [(random.randint(7, 11), random.randint(17, 19) + late) for late in (0, 3)]
        self.liked = random.sample(kind.praise, 2)
        self.disliked = random.choice(kind.complaints)

    def written(self) -> str:
        hours = {
            day: "{}:00-{}:00".format(*self.times[at >= self.split]) for at, day in enumerate(DAYS)
        }
        opinions = [*self.liked, self.disliked]
        record = {
            "name": self.name,
            "address": self.address,
            "city": self.city,
            self.random.choice(["categories", "tags", "type"]): ", ".join(self.categories),
            "hours": hours,
            self.random.choice(["features", "amenities"]): self.flags,
            self.random.choice(["stars", "rating", "average_stars"]): self.stars,
            "reviews": [{"score": self.random.randint(1, 5), "text": text} for text, _ in opinions],
        }
        return self.random.choice([json.dumps, repr])(record)

    def introduction(self, true: bool) -> str:
        city, (first, second, _) = self.city, self.categories
        if not true and self.random.random() < 0.5:
            city = self.random.choice([other for other in CITIES if other != city])
        elif not true:
            second = self.random.choice(
                [c for c in self.kind.categories if c not in self.categories]
            )
        return self.random.choice(
            [
                f"{self.name} is a {self.kind.noun} located at {self.address} in {city}, specializing in {first} and {second}.",
                f"{self.name}, situated in {city}, is a local {self.kind.noun} that falls under the categories of {first} and {second}.",
                f"Located in {city}, {self.name} is a popular {self.kind.noun} offering a variety of options, including {first.lower()} and {second.lower()}.",
            ]
        )

    def hours(self, true: bool) -> str:
        split = self.split + (0 if true else 1)
        early, late = (f"{opens} AM to {closes - 12}:00 PM" for opens, closes in self.times)
        first, second = f"Monday to {DAYS[split - 1]}", f"{DAYS[split]} through Sunday"
        return self.random.choice(
            [
                f"The {self.kind.noun} is open from {early} {first}, and from {late} {second}.",
                f"It operates seven days a week, {first} from {early} and {second} from {late}.",
                f"Their hours of operation are {early} from {first}.",
            ]
        )

    def amenities(self, true: bool) -> str:
        def wording(*truths: bool | None) -> list[str]:
            found = [self.kind.flags[key] for key, truth in self.flags.items() if truth in truths]
            return self.random.sample(found, len(found))

        first, second = wording(True)[0:2] if true else (wording(True)[0], wording(False, None)[0])
        lacking = wording(False)[0]
        return self.random.choice(
            [
                f"The {self.kind.noun} offers {first} and {second}.",
                f"For the convenience of its customers, it provides amenities such as {second} and {first}.",
                f"While the establishment does not offer {lacking}, guests can enjoy {second}.",
                f"{self.name} has {second} available, but not {lacking}.",
            ]
        )

    def rating(self, true: bool) -> str:
        stars = f"{self.stars if true else self.stars - self.random.choice([0.3, 1, 1.2]):g}"
        return self.random.choice(
            [
                f"The business has an overall rating of {stars} stars based on customer reviews.",
                f"{self.name} has received an average rating of {stars} stars.",
                f"With a {stars}-star rating, the {self.kind.noun} has received mixed reviews.",
            ]
        )

    def praise(self, true: bool) -> str:
        unsaid = [opinion for opinion in self.kind.praise if opinion not in self.liked]
        first, second = self.liked[0][1], (self.liked[1] if true else self.random.choice(unsaid))[1]
        verb = self.random.choice(["praised", "have highlighted", "appreciate", "spoke highly of"])
        return f"{self.random.choice(REVIEWERS)} {verb} {first}, as well as {second}."

    def complaint(self, true: bool) -> str:
        unsaid = [opinion for opinion in self.kind.complaints if opinion != self.disliked]
        topic = (self.disliked if true else self.random.choice(unsaid))[1]
        return self.random.choice(
            [
                f"However, one reviewer expressed disappointment, citing {topic}.",
                f"One customer had a negative experience and complained about {topic}.",
                f"There has also been some criticism regarding {topic}.",
            ]
        )
