FROM python:3.11-slim-bookworm

RUN --mount=target=/src pip install --no-cache-dir --constraint /src/constraints.txt /src
# Install your graphs' own dependencies here.

RUN useradd --create-home hitl && install -d -o hitl /var/lib/hitl /pipelines
USER hitl
ENV HITL_DATA_DIR=/var/lib/hitl PYTHONUNBUFFERED=1
WORKDIR /pipelines
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["hitl", "serve", "--host", "0.0.0.0"]
