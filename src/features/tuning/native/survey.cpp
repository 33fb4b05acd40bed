// Tells a sweep, before it builds anything, which points --where allows and what data it will run on.
#include <algorithm>

#include "snapshot.h"

void icuda::tuning::surveyThrough(long points, bool (*allows)(void* test, long point), void* test) {
  std::vector<native::Record> variables;
  for (const HostVariable& kept : takeKeptVariables()) {
    std::vector<double> value(kept.bytes.begin(), kept.bytes.begin() + (kept.isNumber ? kept.bytes.size() : 0));
    variables.push_back(native::Record().add("size", kept.bytes.size()).add("value", value));
  }
  std::vector<double> sizes;
  for (const native::Region& region : native::allocations()) sizes.push_back(region.bytes);
  std::sort(sizes.begin(), sizes.end());

  std::string allowed(points, '\0');
  for (long point = 0; point < points; point++) allowed[point] = allows(test, point);
  native::Message message(native::kind::tuningSurvey, native::Record().add("variables", variables).add("sizes", sizes));
  message.payload(allowed.data(), allowed.size()).send();
}
