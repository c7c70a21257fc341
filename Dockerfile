FROM node:20-bookworm-slim AS package
WORKDIR /source
COPY . .
RUN npm pack --pack-destination /tmp

FROM node:20-bookworm-slim
WORKDIR /opt/pagesort
RUN --mount=from=package,source=/tmp,target=/package \
    npm install --prefix . --no-audit --no-fund /package/pagesort-*.tgz \
    && npm cache clean --force \
    && install -d -o node -g node /cache /store /work
ENV PATH=/opt/pagesort/node_modules/.bin:$PATH \
    PAGESORT_CACHE=/cache/pagesort \
    HF_HOME=/cache/huggingface
USER node
WORKDIR /work
ENTRYPOINT ["pagesort"]
CMD ["--help"]
