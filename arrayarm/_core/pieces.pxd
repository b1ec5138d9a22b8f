from .descriptor cimport Descriptor, Storage
from .native cimport Program

cdef Storage cut_into_pieces(Program *program, Descriptor target, list sources)
