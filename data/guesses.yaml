# The file name that each package's setup.py guesses on its releases page. `wheelyard export` writes these names, and
# the resolver reads from them which parts of a guess may mislead. The first entry whose `versions` holds applies, and
# a key that it lacks comes from `default`.
#
# `name` is the file name; docs/reference/export.md lists its placeholders. `cuda` gives {cuda} for the first glob that
# matches the flavour's CUDA release. Where the release that changed a package's habit is unknown, the range runs up
# to the first that is known to have the new one.

default:
  - name: "{name}-{version}+{cuda}torch{torch_minor}cxx11abi{cxx11abi}-{python}-{python}-linux_{arch}.whl"
    cuda: {"*": "cu{cuda_major}"}

byte-flux:
  - name: &no_abi_x86 "{name}-{version}+{cuda}torch{torch_minor}-{python}-{python}-linux_x86_64.whl"
    cuda: &cu118_or_cu123 {"11.*": cu118, "*": cu123}

causal-conv1d:
  - versions: "<1.5"
    name: &x86 "{name}-{version}+{cuda}torch{torch_minor}cxx11abi{cxx11abi}-{python}-{python}-linux_x86_64.whl"
    cuda: &cu118_or_cu122 {"11.*": cu118, "*": cu122}
  - {versions: "<1.6.0", name: *x86, cuda: &cu11_or_cu12 {"11.*": cu11, "*": cu12}}
  - {versions: "<1.7.0", name: *x86}

deep-gemm:
  - {versions: "<=2.1.1", cuda: *cu11_or_cu12}
  - name: "{name}-{version}+{cuda}-torch{torch_minor}-cxx11abi{cxx11abi_digit}-{python}-linux_{arch}.whl"
    cuda: *cu11_or_cu12

fast-hadamard-transform:
  - {name: *x86, cuda: *cu118_or_cu122}

flash-attn:
  - {versions: "<2.2.3", name: *x86, cuda: &exact {"*": "cu{cuda_major}{cuda_minor}"}}
  - {versions: "<2.4", name: *x86, cuda: {"12.1": cu122, "*": "cu{cuda_major}{cuda_minor}"}}
  - {versions: "<2.5", name: *x86, cuda: *cu118_or_cu122}
  - {versions: "<2.6", cuda: *cu118_or_cu122}
  - {versions: "<2.7", cuda: *cu118_or_cu123}
  - {versions: "<2.8.3.post2", cuda: *cu11_or_cu12}

flash-attn-3:
  - {cuda: *cu118_or_cu122}

flash-dmattn:
  - {cuda: *cu11_or_cu12}

fouroversix:
  - {cuda: {"*": cu12}}

gptqmodel:
  - {name: *no_abi_x86, cuda: *exact}

mamba-ssm:
  - {versions: "<2.2.3", name: *x86, cuda: *cu118_or_cu122}
  - {versions: "<2.2.6.post3", name: *x86, cuda: *cu11_or_cu12}

minference:
  - name: "{name}-{version}+{cuda}torch{torch_minor}-{python}-{python}-linux_{arch}.whl"
    cuda: *cu118_or_cu122

nv-grouped-gemm:
  - {versions: "<1.1.4.post8", cuda: *cu11_or_cu12}

transformer-engine-torch:
  - {versions: "<2.11", cuda: *cu11_or_cu12}
  - name: "{name}-{version}+{cuda}torch{flavour}cxx11abi{cxx11abi}-{python}-{python}-linux_{arch}.whl"
