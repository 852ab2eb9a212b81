"""numba kernels that any plugin may use. Importing one imports numba, so do it late."""
