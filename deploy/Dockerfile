# One image for every service: `docker run IMAGE detection`. With TORCH_INDEX, it also trains.
ARG PYTHON_IMAGE=python:3.12-slim

FROM ${PYTHON_IMAGE} AS build
RUN python3 -m venv /opt/mien
WORKDIR /source
# The dependencies come first, so that a change to Mien does not install them again.
COPY pyproject.toml LICENSE ./
RUN touch README.md && mkdir -p shared/mien services/mien \
    && /opt/mien/bin/pip install --no-cache-dir '.[stack]'
ARG TORCH_INDEX
RUN [ -z "$TORCH_INDEX" ] || { \
    /opt/mien/bin/pip install --no-cache-dir --index-url "$TORCH_INDEX" torch \
    && /opt/mien/bin/pip install --no-cache-dir '.[train]'; }
COPY . .
RUN /opt/mien/bin/pip install --no-cache-dir --no-deps --force-reinstall . \
    && install deploy/init.sh /opt/mien/bin/mien-init

FROM ${PYTHON_IMAGE}
COPY --from=build /opt/mien /opt/mien
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --home-dir /tmp mien \
    && install -d -o mien /cache /data /models /secrets/token /secrets/redis /secrets/postgres /secrets/grafana
ENV PATH=/opt/mien/bin:$PATH MIEN_CACHE=/cache MIEN_DATA=/data MIEN_MODELS=/models
USER 10001
EXPOSE 7070 7071 7080
ENTRYPOINT ["mien", "serve", "--host", "0.0.0.0"]
