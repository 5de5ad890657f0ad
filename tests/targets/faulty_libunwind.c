// Preloaded, this makes libunwind claim of every frame what it should claim only of a root.
#include <libunwind.h>

int unw_get_save_loc(unw_cursor_t *cursor, int number, unw_save_loc_t *ret)
{
	ret->type = UNW_SLT_NONE;
	return 0;
}

int unw_get_reg(unw_cursor_t *cursor, unw_regnum_t number, unw_word_t *ret)
{
	*ret = 0;
	return 0;
}

int unw_step(unw_cursor_t *cursor)
{
	return 0;
}
