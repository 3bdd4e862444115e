FROM python:3.12-slim-bookworm AS build
RUN python -m venv /opt/dayloom
WORKDIR /source
COPY pyproject.toml requirements.txt constraints.txt README.md ./
COPY deploy/pinned_dependencies.py deploy/
COPY libs libs
COPY services services
COPY gateway gateway
COPY agent agent
COPY routines routines
COPY web web
COPY cli cli
RUN /opt/dayloom/bin/pip install --no-cache-dir --constraint constraints.txt ".[postgres]"

FROM python:3.12-slim-bookworm
# A new volume takes the owner and mode of the folder that it is mounted on.
RUN useradd --uid 10001 --no-create-home --home-dir /data dayloom && install -d -o dayloom -g dayloom -m 700 /data /config
COPY --from=build /opt/dayloom /opt/dayloom
ENV PATH=/opt/dayloom/bin:$PATH DAYLOOM_DATA_DIR=/data XDG_CONFIG_HOME=/config PYTHONUNBUFFERED=1
USER dayloom
WORKDIR /data
ENTRYPOINT ["dayloom"]
CMD ["--help"]
