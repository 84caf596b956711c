#pragma once
#include <pthread.h>

namespace gm {

// Puts off a request to cancel the thread. It would unwind through the exports, and so abort the
// process. Whatever may block or print needs one.
class NoCancel {
 public:
  NoCancel() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  ~NoCancel() { pthread_setcancelstate(before_, nullptr); }
  NoCancel(const NoCancel&) = delete;
  NoCancel& operator=(const NoCancel&) = delete;

 private:
  int before_ = 0;
};

}  // namespace gm
