"""The scalar kernels that put lifetimes into the lanes, edit their networks and take them out."""
