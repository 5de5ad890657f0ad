// Template arguments of every length. The last function's symbol is too long for libiberty to demangle.
#include <utility>

namespace
{
template <class T> struct Box {
	void (*rest)();

	template <int... N> void many(std::integer_sequence<int, N...>)
	{
		rest();
	}

	bool operator<(T)
	{
		auto call = [this](std::pair<T, T>) { many(std::make_integer_sequence<int, 300>()); };
		call({});
		return true;
	}

	template <class U> void operator<<(U)
	{
		*this < T();
	}
};
} // namespace

extern "C" void enter(void (*rest)())
{
	Box<std::pair<int, long>>{ rest } << 1.0;
}
