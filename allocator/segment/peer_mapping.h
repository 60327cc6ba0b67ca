/* Mapping the memory of another process of the node. Needs no start. */
#ifndef ALLOCATOR_SEGMENT_PEER_MAPPING_H
#define ALLOCATOR_SEGMENT_PEER_MAPPING_H

#include "allocator/os/mapping.h"

/* Maps the whole file, aligned, once it has proved to be the handle's. Keeps no descriptor. */
MUST_CHECK dtl_status peer_file_map(const struct mapping_handle *handle, char **base);
void peer_file_unmap(char *base, size_t bytes);

#endif
