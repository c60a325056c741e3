#pragma once
// Guards for the GIL that are safe in a daemon thread.
#include <Python.h>

#include <chrono>
#include <thread>

namespace chainreg::bindings {

/// Once the interpreter is shutting down, Python before 3.14 ends a thread that asks for the GIL by
/// unwinding its stack, which aborts the process in a destructor. Such a thread waits here for the
/// exit instead, as it does in later versions.
template <class Take>
auto take_gil(Take take) noexcept {
  try {
    return take();
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    take_gil([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

class WithGil {
 public:
  WithGil() : state_(take_gil([] { return PyGILState_Ensure(); })) {}
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace chainreg::bindings
