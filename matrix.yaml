# What this yard builds. docs/reference/matrix.md describes every key.
axes:
  torch: [2.6, 2.11]        # the old C++ ABI with CUDA 12, and the new one with CUDA 13
  python: [3.12, 3.13]
  arch: [x86_64]
gpus: [8.0, 9.0+PTX]        # each target adds its share of compile time: keep those that you have
on_demand: true             # a request may add any version, torch or Python of a package named here
allow: [recipes]            # and any package that has a recipe; other requests wait for an admin

packages:
  - name: yard-saxpy
    versions: [1.0.0]
    source: {path: examples/yard-saxpy}
    test: python -m yard_saxpy

  - name: causal-conv1d
    versions: [1.7.0]

  - name: transformer-engine-torch
    versions: [2.9.0]
    axes: {torch: [2.6], python: [3.13]}

  # No versions: these take hours, so they are built only when someone asks.
  - name: flash-attn
  - name: mamba-ssm
