"""The compiled loops of this family. Import them late: they load numba."""
