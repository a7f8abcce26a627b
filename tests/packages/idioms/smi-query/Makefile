NVCC ?= nvcc
CAPABILITY := $(shell nvidia-smi -i 0 --query-gpu=compute_cap --format=csv 2>/dev/null | tail -n +2 | tr -d .)

ifeq ($(CAPABILITY),)
FLAGS = -DEDITION=0
else
FLAGS = -DEDITION=$(CAPABILITY) --generate-code 'arch=compute_$(CAPABILITY),code=[compute_$(CAPABILITY),sm_$(CAPABILITY)]'
endif

$(TARGET): kernel.cu
	$(NVCC) $(FLAGS) --shared --compiler-options -fPIC $< -o $@
