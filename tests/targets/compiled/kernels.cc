// Lambdas that are called by way of an erased type, as a pool's threads call a kernel.
#include <functional>

namespace ops
{
template <class Body> struct Loop {
	Body body;

	static void call(void *self)
	{
		static_cast<Loop *>(self)->body();
	}
};

template <class Body> void for_each(Body body)
{
	auto chunk = [&] {
		Loop<Body> loop{ body };
		Loop<Body>::call(&loop);
	};
	std::function<void()>{ chunk }();
}

template <class T> void add_kernel(T, void (*rest)())
{
	[&] { for_each([&] { rest(); }); }();
}
} // namespace ops

extern "C" void enter(void (*rest)())
{
	ops::add_kernel(1.0, rest);
}
