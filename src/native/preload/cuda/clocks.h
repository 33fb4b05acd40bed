// Detects a host clock that is read before and after a launch with no synchronisation between: a common timing bug.
#pragma once

namespace icuda::watch::clocks {

void beginCell();

}  // namespace icuda::watch::clocks
