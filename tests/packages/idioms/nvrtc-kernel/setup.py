from setuptools import setup

setup(packages=["nvrtc_kernel"], package_data={"nvrtc_kernel": ["include/*.h"]})
