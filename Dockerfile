FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[alerts,postgres]" \
    && useradd --create-home --home-dir /data ragauge

# The judge's models are downloaded into /data on first use, and ragauge.toml is read from there.
USER ragauge
WORKDIR /data
VOLUME /data
EXPOSE 4318
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:4318/healthz')"]
CMD ["ragauge", "serve", "--host", "0.0.0.0"]
