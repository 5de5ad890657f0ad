// A C++ program that comes to rest in a method, a template and a lambda.
#include <cstdio>
#include <poll.h>

namespace shop
{

template <typename Action> __attribute__((noinline)) int repeat(Action action)
{
	return action() + 1;
}

class Basket
{
      public:
	__attribute__((always_inline)) inline int wait() const
	{
		std::puts("ready");
		std::fflush(stdout);
		return poll(nullptr, 0, -1) + 1; // line: wait
	}
	__attribute__((noinline)) int total(int extra) const
	{
		return wait() + extra; // line: total
	}
};

} // namespace shop

int main(int argc, char **)
{
	return shop::repeat([argc] { return shop::Basket().total(argc) + 1; }) + 1;
}
