#include "capture/common_pages.h"

#include "base/util.h"

_Static_assert(offsetof(struct mf_forecast_page, address) == 0, "pages compare as their first words");

// Among the first `count` pages.
static bool is_listed(const struct mf_forecast *forecast, size_t count, const struct mf_forecast_page *page)
{
	return count && bsearch(page, forecast->pages.items, count, sizeof *page, mf_compare_words);
}

void mf_common_pages_learn(struct mf_common_pages *pages, const struct mf_forecast *forecast)
{
	pages->common.pages.count = 0;
	MF_EACH(page, &forecast->pages)
		if (!page->idle && is_listed(&pages->last, pages->last.pages.count, page))
			(void)mf_vec_push(&pages->common.pages, *page);
	pages->last.pages.count = 0;
	MF_EACH(page, &forecast->pages)
		if (!page->idle)
			(void)mf_vec_push(&pages->last.pages, *page);
}

void mf_common_pages_add_to(const struct mf_common_pages *pages, struct mf_forecast *forecast)
{
	size_t own = forecast->pages.count;
	MF_EACH(page, &pages->common.pages)
		if (!is_listed(forecast, own, page))
			(void)mf_vec_push(&forecast->pages, *page);
	mf_vec_sort(&forecast->pages, mf_compare_words);
}

void mf_common_pages_free(struct mf_common_pages *pages)
{
	mf_vec_free(&pages->last.pages);
	mf_vec_free(&pages->common.pages);
}
