#include "arch/x86_64/instruction.h"

#include "base/cursor.h"
#include "base/util.h"

enum { OPERAND_SIZE_PREFIX = 0x66, ADDRESS_SIZE_PREFIX = 0x67, ESCAPE = 0x0f, ESCAPE_38 = 0x38, ESCAPE_3A = 0x3a };
enum { VEX_LONG = 0xc4, VEX_SHORT = 0xc5, EVEX = 0x62, VECTOR_MAP_BITS = 7 };
enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1, REX_BITS = 0x0f, HIGH_REGISTER = 8 };
enum { MODE_MEMORY, MODE_OFFSET8, MODE_OFFSET32, MODE_REGISTER };
enum { HAS_SIB = 4, NO_BASE = 5, NO_INDEX = 4, FIELD_BITS = 7 };

// What follows each opcode, 16 to a row. A capital has a ModRM byte first.
//   . M  nothing more     b B  a byte           z Z  32 bits, or 16 with the prefix
//   w    16 bits          e    24 bits          d    32 bits
//   q    as z, or 64 bits with REX.W            a    an address
//   T U  as B and Z for "test", and else as M   p    it is a prefix           x    it is not valid
// clang-format off
static const char one_byte_forms[] =
	"MMMMbzxxMMMMbzxx" "MMMMbzxxMMMMbzxx" "MMMMbzpxMMMMbzpx" "MMMMbzpxMMMMbzpx"
	"xxxxxxxxxxxxxxxx" "................" "xxxMppppzZbB...." "bbbbbbbbbbbbbbbb"
	"BZxBMMMMMMMMMMMM" "..........x....." "aaaa....bz......" "bbbbbbbbqqqqqqqq"
	"BBw.xxBZe.w..bx." "MMMMxxx.MMMMMMMM" "bbbbbbbbddxb...." "p.pp..TU......MM";
static const char two_byte_forms[] =
	"MMMMx.....x.xM.B" "MMMMMMMMMMMMMMMM" "MMMMxxxxMMMMMMMM" "......x.xxxxxxxx"
	"MMMMMMMMMMMMMMMM" "MMMMMMMMMMMMMMMM" "MMMMMMMMMMMMMMMM" "BBBBMMM.MMMMMMMM"
	"dddddddddddddddd" "MMMMMMMMMMMMMMMM" "...MBMxx...MBMMM" "MMMMMMMMMMBMMMMM"
	"MMBMBBBM........" "MMMMMMMMMMMMMMMM" "MMMMMMMMMMMMMMMM" "MMMMMMMMMMMMMMMM";
// clang-format on

static char form_of(unsigned map, uint8_t opcode)
{
	if (map == MF_MAP_ONE_BYTE)
		return one_byte_forms[opcode];
	if (map == MF_MAP_0F)
		return two_byte_forms[opcode];
	return map == MF_MAP_0F3A ? 'B' : 'M';
}

// Gives the opcode's form, as a letter of the tables above.
static char read_opcode(struct mf_cursor *cursor, uint8_t first, struct mf_decoded *ret)
{
	unsigned map = MF_MAP_ONE_BYTE;
	bool is_vector = first == VEX_SHORT || first == VEX_LONG || first == EVEX;
	ret->opcode = first;
	if (is_vector) {
		unsigned payload = (unsigned)mf_cursor_unsigned(cursor, first == VEX_SHORT ? 1 :
									first == VEX_LONG  ? 2 :
											     3);
		map = first == VEX_SHORT ? MF_MAP_0F : payload & VECTOR_MAP_BITS;
		ret->opcode = mf_cursor_byte(cursor);
	} else if (first == ESCAPE) {
		uint8_t second = mf_cursor_byte(cursor);
		map = second == ESCAPE_38 ? MF_MAP_0F38 : second == ESCAPE_3A ? MF_MAP_0F3A : MF_MAP_0F;
		ret->opcode = map == MF_MAP_0F ? second : mf_cursor_byte(cursor);
	}
	ret->map = is_vector ? MF_MAP_OTHER : map;
	return form_of(map, ret->opcode);
}

static void read_operands(struct mf_cursor *cursor, unsigned rex, struct mf_decoded *ret)
{
	unsigned modrm = mf_cursor_byte(cursor);
	unsigned mode = modrm >> 6;
	unsigned base = modrm & FIELD_BITS;
	ret->has_operands = true;
	ret->reg = (modrm >> 3 & FIELD_BITS) | (rex & REX_R ? HIGH_REGISTER : 0);
	ret->operand_is_register = mode == MODE_REGISTER;
	ret->operand_is_offset = !ret->operand_is_register;
	if (mode != MODE_REGISTER && base == HAS_SIB) {
		unsigned sib = mf_cursor_byte(cursor);
		base = sib & FIELD_BITS;
		ret->operand_is_offset = (sib >> 3 & FIELD_BITS) == NO_INDEX && !(rex & REX_X);
	}
	bool has_no_base = mode == MODE_MEMORY && base == NO_BASE;
	ret->operand_is_offset &= !has_no_base;
	ret->operand = base | (rex & REX_B ? HIGH_REGISTER : 0);
	if (mode == MODE_OFFSET8 || mode == MODE_OFFSET32 || has_no_base)
		ret->displacement = mf_cursor_signed(cursor, mode == MODE_OFFSET8 ? sizeof(int8_t) : sizeof(int32_t));
}

static size_t immediate_size(char form, const struct mf_decoded *decoded, bool short_operand, bool short_address)
{
	size_t full = short_operand && !decoded->is_wide ? sizeof(int16_t) : sizeof(int32_t);
	bool is_test = (decoded->reg & FIELD_BITS) <= 1;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'z':
	case 'Z':
		return full;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return sizeof(int32_t);
	case 'q':
		return decoded->is_wide ? sizeof(int64_t) : full;
	case 'a':
		return short_address ? sizeof(int32_t) : sizeof(int64_t);
	case 'T':
		return is_test;
	case 'U':
		return is_test ? full : 0;
	default:
		return 0;
	}
}

bool mf_decode(const unsigned char *bytes, size_t size, struct mf_decoded *ret)
{
	struct mf_cursor cursor = { .data = bytes, .size = MF_MIN(size, MF_LONGEST_INSTRUCTION) };
	bool short_operand = false;
	bool short_address = false;
	unsigned rex = 0;
	uint8_t first;
	while (first = mf_cursor_byte(&cursor), one_byte_forms[first] == 'p' || (first & ~REX_BITS) == REX) {
		short_operand |= first == OPERAND_SIZE_PREFIX;
		short_address |= first == ADDRESS_SIZE_PREFIX;
		rex = (first & ~REX_BITS) == REX ? first : 0;
	}
	*ret = (struct mf_decoded){ .is_wide = rex & REX_W };
	char form = read_opcode(&cursor, first, ret);
	ret->opcode_register = (ret->opcode & FIELD_BITS) | (rex & REX_B ? HIGH_REGISTER : 0);
	if (form >= 'A' && form <= 'Z')
		read_operands(&cursor, rex, ret);
	size_t immediate = immediate_size(form, ret, short_operand, short_address);
	if (immediate)
		ret->immediate = mf_cursor_signed(&cursor, immediate);
	ret->length = cursor.position;
	return !cursor.failed && form != 'x' && form != 'p';
}
