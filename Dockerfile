FROM python:3.11-slim-trixie AS build

RUN python -m venv /opt/throughline
WORKDIR /source
COPY requirements.txt .
RUN /opt/throughline/bin/pip install --no-cache-dir --only-binary :all: --requirement requirements.txt
COPY . .
RUN /opt/throughline/bin/pip install --no-cache-dir --no-deps .

# To put a second embedding model in the image, for search.
ARG THROUGHLINE_EMBEDDER
ARG THROUGHLINE_EMBEDDER_URL
# Every command makes a secret key in its data folder. This one stays behind in the build stage.
RUN THROUGHLINE_DATA_DIR=/source/data THROUGHLINE_MODELS_DIR=/opt/throughline/models \
    /opt/throughline/bin/throughline fetchmodels \
    && chmod -R a+rX /opt/throughline/models


FROM python:3.11-slim-trixie

RUN useradd --uid 10001 --user-group --home-dir /var/lib/throughline --no-create-home throughline
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o 10001 -g 10001 -m 700 /var/lib/throughline /var/lib/throughline-key
COPY --from=build /opt/throughline /opt/throughline

ENV PATH=/opt/throughline/bin:$PATH \
    THROUGHLINE_DATA_DIR=/var/lib/throughline \
    THROUGHLINE_MODELS_DIR=/opt/throughline/models \
    HF_HUB_OFFLINE=1
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/throughline
VOLUME /var/lib/throughline
EXPOSE 8000
CMD ["throughline", "start", "--host", "0.0.0.0"]
