// Notices a host clock that is read before a launch and again after it, with no wait for the device between.
#pragma once

namespace icuda::watch::clocks {

void beginCell();

}  // namespace icuda::watch::clocks
