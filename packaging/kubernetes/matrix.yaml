axes:
  torch: [2.6, 2.11]
  python: [3.12, 3.13]
gpus: [8.0, 9.0]
on_demand: true
packages:
  - name: causal-conv1d
    versions: [1.7.0]
