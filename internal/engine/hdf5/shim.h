// What gonum/hdf5 lacks. Every function needs the package's lock.

#pragma once

#include <hdf5.h>
#include <stdlib.h>

// A growing buffer, which the caller frees.
typedef struct {
	char *data;
	size_t size;
	int is_fixed; // it is a file's image, and may grow no more
} lf_buffer;

// How a dataset or attribute is stored.
typedef struct {
	H5T_class_t class;
	int is_signed, is_variable, is_filtered, is_elsewhere;
	size_t width;
	hsize_t stored;
	int64_t offset; // of the values in the file; negative unless they lie there in one piece
} lf_storage;

hid_t lf_create_in_memory(lf_buffer *image, size_t expected);
int64_t lf_reserve(hid_t dataset, hid_t type, const void *first);
hid_t lf_open_unlocked(const char *path);
hid_t lf_text_type(void);
void lf_describe(hid_t object, lf_storage *out);
herr_t lf_read_texts(hid_t object, size_t count, lf_buffer *out);
herr_t lf_write_texts(hid_t object, char **texts);
herr_t lf_read_box(hid_t dataset, hid_t as, int rank, const hsize_t *origin, const hsize_t *shape, void *out);
int lf_is_named_type(hid_t file, const char *name);
herr_t lf_list_links(hid_t file, lf_buffer *out);
herr_t lf_list_attributes(hid_t object, lf_buffer *out);
void lf_watch_errors(void);
const char *lf_last_error(void);
