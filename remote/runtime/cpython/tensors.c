#include "runtime/cpython/tensors.h"

#include "runtime/cpython/arrays.h"

// The object's first or second field points to a c10::TensorImpl. One of that one's first words points back, perhaps
// with a tag. What precedes that word differs between versions, and what follows it has stayed as in struct geometry.
enum { FIELDS_SEARCHED = 2, WORDS_SEARCHED = 12, INLINE_DIMENSIONS = 5 };

struct geometry {
	uint64_t dimension_count;
	uint64_t sizes[INLINE_DIMENSIONS]; // with more dimensions, the first word points to the sizes
	int64_t strides[INLINE_DIMENSIONS];
	int64_t storage_offset;
	uint64_t element_count;
	uint16_t dtype;
	int8_t optional_device[3];
	uint8_t flags[2];
};

// In the second byte of flags: the high bit of sizes_strides_policy_. A nested, symbolic or lazy tensor works its sizes
// out on demand, and those that we could read mean nothing.
enum { HAS_CUSTOM_SIZES = 1 << 3 };

struct device {
	int8_t type, index, is_set;
};

// clang-format off
// By c10::ScalarType and c10::DeviceType.
static const char *const dtypes[] = {
	"uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64", "complex32", "complex64",
	"complex128", "bool", "qint8", "quint8", "qint32", "bfloat16", "quint4x2", "quint2x4", "bits1x8", "bits2x4",
	"bits4x2", "bits8", "bits16", "float8_e5m2", "float8_e4m3fn", "float8_e5m2fnuz", "float8_e4m3fnuz", "uint16",
	"uint32", "uint64",
};
static const char *const devices[] = {
	"cpu", "cuda", [6] = "hip", [9] = "xla", [12] = "xpu", "mps", "meta", "hpu", [17] = "lazy", "ipu", "mtia",
};
// clang-format on

static bool find_geometry(struct mf_heap heap, uint64_t tensor, struct geometry *ret)
{
	for (unsigned field = 0; field < FIELDS_SEARCHED; field++) {
		uint64_t body = mf_heap_field(heap, tensor, field * (unsigned)MF_WORD);
		for (uint64_t at = body; body >= MF_PAGE_SIZE && at - body < WORDS_SEARCHED * MF_WORD; at += MF_WORD)
			if (mf_untag(mf_heap_word(heap, at)) == tensor)
				return mf_snapshot_read(heap.memory, at + MF_WORD, ret, sizeof *ret);
	}
	return false;
}

// The sizes must multiply to the number of elements, which is kept apart from them.
static bool read_shape(struct mf_heap heap, const struct geometry *geometry, uint64_t shape[MF_MAX_DIMENSIONS])
{
	uint64_t count = geometry->dimension_count;
	if (count <= INLINE_DIMENSIONS)
		memcpy(shape, geometry->sizes, sizeof geometry->sizes);
	else if (count > MF_MAX_DIMENSIONS ||
		 !mf_snapshot_read(heap.memory, geometry->sizes[0], shape, count * MF_WORD))
		return false;
	uint64_t product = 1;
	for (size_t i = 0; i < count; i++)
		if ((int64_t)shape[i] < 0 || __builtin_mul_overflow(product, shape[i], &product))
			return false;
	return product == geometry->element_count;
}

// PyTorch 2.2 renamed the base class, and left its own kind of optional, which has the flag first, for C++'s.
static struct device device_of(struct mf_heap heap, uint64_t tensor, const struct geometry *geometry)
{
	const int8_t *bytes = geometry->optional_device;
	if (mf_heap_is_instance(heap, tensor, "torch._C._TensorBase"))
		return (struct device){ .is_set = bytes[0], .type = bytes[1], .index = bytes[2] };
	return (struct device){ .type = bytes[0], .index = bytes[1], .is_set = bytes[2] };
}

bool mf_repr_tensor(struct mf_objects objects, uint64_t tensor, struct mf_spelling *out)
{
	struct mf_heap heap = objects.heap;
	struct geometry geometry;
	uint64_t shape[MF_MAX_DIMENSIONS];
	if (!find_geometry(heap, tensor, &geometry) || !read_shape(heap, &geometry, shape) ||
	    geometry.dtype >= MF_COUNT(dtypes) || geometry.flags[1] & HAS_CUSTOM_SIZES)
		return false;
	struct device device = device_of(heap, tensor, &geometry);
	if (device.is_set != 1 || device.type < 0 || device.index < -1)
		return false;
	mf_spell_array(out, mf_note_on(objects, tensor)->name, shape, geometry.dimension_count, dtypes[geometry.dtype]);
	if ((size_t)device.type < MF_COUNT(devices) && devices[device.type]) {
		mf_spell_format(out, ", device='%s", devices[device.type]);
		if (device.index >= 0)
			mf_spell_format(out, ":%d", device.index);
		mf_spell(out, "'");
	}
	mf_spell(out, ")");
	return true;
}
