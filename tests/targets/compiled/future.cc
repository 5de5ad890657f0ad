// Waits for a value that never comes.
#include <future>

extern "C" void await_value()
{
	std::promise<int> promise;
	promise.get_future().wait();
}
