# What the service builds. It follows this file as it changes.
# /usr/share/doc/wheelyard/docs/reference/matrix.md describes every key.
axes:
  torch: [2.6]
  python: [3.12]
gpus: [8.0, 9.0+PTX]        # each target adds its share of compile time: keep those that you have
on_demand: true             # a request may add any version, torch or Python of a package named here

packages:
  - name: yard-saxpy
    versions: [1.0.0]
    source: {path: /usr/share/wheelyard/examples/yard-saxpy}
    test: python -m yard_saxpy

  # No versions: these are built only when someone asks.
  - name: causal-conv1d
  - name: flash-attn
  - name: mamba-ssm
