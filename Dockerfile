# An image with tilevm and a host compiler, for x86-64 or AArch64. docs/hosts.md says how to use it.
FROM debian:12-slim AS build
COPY . /source
RUN /source/tools/dev deb

FROM debian:12-slim
COPY --from=build /source/build/tilevm_*.deb /tmp/
RUN apt-get update \
  && apt-get install -y --no-install-recommends /tmp/tilevm_*.deb g++ make pkgconf \
  && rm -r /tmp/tilevm_*.deb /var/lib/apt/lists/*
WORKDIR /work
