#include "shim.h"

#include "_cgo_export.h"

#include <stdio.h>
#include <string.h>

static char last_error[512];

// The innermost entry of the stack says most: "truncated file", "required filter 'lzf' is not registered".
static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *unused) {
	if (entry->maj_num != H5E_PLUGIN && entry->desc != NULL)
		snprintf(last_error, sizeof last_error, "%s", entry->desc);
	return 0;
}

static herr_t on_error(hid_t stack, void *unused) { return H5Ewalk2(stack, H5E_WALK_DOWNWARD, keep_innermost, NULL); }

// The handler is set per thread in a thread-safe build.
void lf_watch_errors(void) {
	last_error[0] = 0;
	H5Eset_auto2(H5E_DEFAULT, on_error, NULL);
}

const char *lf_last_error(void) { return last_error; }

// append adds a text and a NUL.
static herr_t append(lf_buffer *b, const char *text, size_t length) {
	char *grown = realloc(b->data, b->size + length + 1);
	if (grown == NULL) return -1;
	memcpy(grown + b->size, text, length);
	grown[b->size + length] = 0;
	b->data = grown;
	b->size += length + 1;
	return 0;
}

// These let the image outlive its file, so that it need not be copied.
static void *image_resize(void *old, size_t size, H5FD_file_image_op_t op, void *image) {
	char *grown = ((lf_buffer *)image)->is_fixed ? NULL : realloc(old, size);
	if (grown != NULL) *(lf_buffer *)image = (lf_buffer){grown, size};
	return grown;
}
static void *image_allocate(size_t size, H5FD_file_image_op_t op, void *image) { return image_resize(NULL, size, op, image); }
static herr_t image_keep(void *data, H5FD_file_image_op_t op, void *image) { return 0; }
static void *owner_share(void *image) { return image; }
static herr_t owner_keep(void *image) { return 0; }

// file_access keeps the library's cache of headers small. It would grow to hundreds of
// megabytes in a file of many datasets, each of which we visit only once.
static hid_t file_access(void) {
	hid_t access = H5Pcreate(H5P_FILE_ACCESS);
	H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
	H5Pget_mdc_config(access, &cache);
	cache.max_size = cache.initial_size;
	H5Pset_mdc_config(access, &cache);
	return access;
}

hid_t lf_create_in_memory(lf_buffer *image, size_t expected) {
	H5FD_file_image_callbacks_t callbacks = {image_allocate, NULL, image_resize, image_keep, owner_share, owner_keep, image};
	hid_t access = file_access();
	H5Pset_fapl_core(access, expected, 0);
	H5Pset_file_image_callbacks(access, &callbacks);
	H5Pset_sieve_buf_size(access, 0); // so that no write waits for its dataset to be closed
	H5Pset_alignment(access, 1 << 20, 64); // so that a bulky dataset can be mapped
	H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
	H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
	// The driver first tries to read a file of this name, so it is one that cannot exist.
	hid_t file = H5Fcreate("/dev/null/image", H5F_ACC_TRUNC, H5P_DEFAULT, access);
	H5Pclose(access);
	return file;
}

// lf_reserve gives a dataset its place in the file, and returns that. The library finds one only
// on writing. A fixed image refuses a write past its end, but the dataset keeps its place.
int64_t lf_reserve(hid_t dataset, hid_t type, const void *first) {
	const hsize_t origin[H5S_MAX_RANK] = {0};
	hid_t value = H5Screate(H5S_SCALAR), space = H5Dget_space(dataset);
	H5Sselect_elements(space, H5S_SELECT_SET, 1, origin);
	H5Dwrite(dataset, type, value, space, H5P_DEFAULT, first);
	H5Sclose(value);
	H5Sclose(space);
	return (int64_t)H5Dget_offset(dataset);
}

// undo_lzf is an HDF5 filter that only reads. h5py keeps the size of a chunk as its third setting.
static size_t undo_lzf(unsigned flags, size_t settings, const unsigned setting[], size_t packed, size_t *room, void **data) {
	if (!(flags & H5Z_FLAG_REVERSE) || settings < 3) return 0;
	size_t size = setting[2];
	void *plain = H5allocate_memory(size, 0);
	if (plain == NULL) return 0;
	if (!lf_undo_lzf(plain, size, *data, packed)) {
		H5free_memory(plain);
		return 0;
	}
	H5free_memory(*data);
	*data = plain;
	*room = size;
	return size;
}

hid_t lf_open_unlocked(const char *path) {
	static const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, 32000, 0, 1, "lzf", NULL, NULL, undo_lzf};
	H5Zregister(&lzf);
	hid_t access = file_access();
	H5Pset_cache(access, 0, 0, 0, 1); // each chunk is read once, so none is kept
	H5Pset_file_locking(access, 0, 1);
	hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
	H5Pclose(access);
	return file;
}

hid_t lf_text_type(void) {
	hid_t type = H5Tcopy(H5T_C_S1);
	H5Tset_size(type, H5T_VARIABLE);
	H5Tset_cset(type, H5T_CSET_UTF8);
	return type;
}

static int is_attribute(hid_t object) { return H5Iget_type(object) == H5I_ATTR; }
static hid_t type_of(hid_t object) { return is_attribute(object) ? H5Aget_type(object) : H5Dget_type(object); }

void lf_describe(hid_t object, lf_storage *out) {
	hid_t type = type_of(object);
	if (H5Tget_class(type) == H5T_ENUM) { // h5py's bool
		hid_t base = H5Tget_super(type);
		H5Tclose(type);
		type = base;
	}
	*out = (lf_storage){.class = H5Tget_class(type), .width = H5Tget_size(type), .offset = -1};
	out->is_signed = out->class == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2;
	out->is_variable = H5Tis_variable_str(type) > 0;
	H5Tclose(type);
	if (is_attribute(object)) {
		out->stored = H5Aget_storage_size(object);
		return;
	}
	hid_t creation = H5Dget_create_plist(object);
	out->is_filtered = H5Pget_nfilters(creation) > 0;
	out->is_elsewhere = H5Pget_external_count(creation) > 0 || H5Pget_layout(creation) == H5D_VIRTUAL;
	H5Pclose(creation);
	if (out->is_elsewhere) return;
	out->stored = H5Dget_storage_size(object);
	out->offset = (int64_t)H5Dget_offset(object);
}

// lf_read_texts appends each string and a NUL.
herr_t lf_read_texts(hid_t object, size_t count, lf_buffer *out) {
	hid_t type = type_of(object);
	int variable = H5Tis_variable_str(type) > 0, spaces = H5Tget_strpad(type) == H5T_STR_SPACEPAD;
	size_t width = variable ? sizeof(char *) : H5Tget_size(type);
	char *raw = calloc(count + 1, width);
	herr_t status = raw == NULL           ? -1
	                : is_attribute(object) ? H5Aread(object, type, raw)
	                                       : H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, raw);
	for (size_t i = 0; i < count && status >= 0; i++) {
		char *text = variable ? ((char **)raw)[i] : raw + i * width;
		size_t length = text == NULL ? 0 : variable ? strlen(text) : strnlen(text, width);
		while (spaces && length > 0 && text[length - 1] == ' ') length--;
		status = append(out, text == NULL ? "" : text, length);
		if (variable) H5free_memory(text);
	}
	free(raw);
	H5Tclose(type);
	return status;
}

herr_t lf_write_texts(hid_t object, char **texts) {
	hid_t type = lf_text_type();
	herr_t status = is_attribute(object) ? H5Awrite(object, type, texts) : H5Dwrite(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, texts);
	H5Tclose(type);
	return status;
}

herr_t lf_read_box(hid_t dataset, hid_t as, int rank, const hsize_t *origin, const hsize_t *shape, void *out) {
	hid_t box = H5Screate_simple(rank, shape, NULL), space = H5Dget_space(dataset);
	herr_t status = rank == 0 ? 0 : H5Sselect_hyperslab(space, H5S_SELECT_SET, origin, NULL, shape, NULL);
	if (status >= 0) status = H5Dread(dataset, as, box, space, H5P_DEFAULT, out);
	H5Sclose(box);
	H5Sclose(space);
	return status;
}

int lf_is_named_type(hid_t file, const char *name) {
	hid_t type = H5Topen2(file, name, H5P_DEFAULT);
	return type >= 0 && H5Tclose(type) >= 0;
}

// add_link appends a link's name, its target and that target's file. A hard link has
// neither, and a soft link no file.
static herr_t add_link(hid_t group, const char *name, const H5L_info_t *link, void *out) {
	const char *target = "", *file = "";
	char *value = NULL;
	herr_t status = 0;
	if (link->type != H5L_TYPE_HARD) {
		target = value = calloc(link->u.val_size + 1, 1);
		status = value == NULL ? -1 : H5Lget_val(group, name, value, link->u.val_size, H5P_DEFAULT);
	}
	if (status >= 0 && link->type == H5L_TYPE_EXTERNAL) status = H5Lunpack_elink_val(value, link->u.val_size, NULL, &file, &target);
	if (status >= 0) status = append(out, name, strlen(name));
	if (status >= 0) status = append(out, target, strlen(target));
	if (status >= 0) status = append(out, file, strlen(file));
	free(value);
	return status;
}

herr_t lf_list_links(hid_t file, lf_buffer *out) { return H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add_link, out); }

static herr_t add_attribute(hid_t object, const char *name, const H5A_info_t *info, void *out) { return append(out, name, strlen(name)); }

herr_t lf_list_attributes(hid_t object, lf_buffer *out) { return H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, add_attribute, out); }
