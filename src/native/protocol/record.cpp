#include <cmath>
#include <cstdio>

#include "protocol/channel.h"

namespace icuda::native {
namespace {

std::string quoted(std::string_view text) {
  std::string json = "\"";
  for (char c : text) {
    char escape[8];
    if (c == '"' || c == '\\')
      json += {'\\', c};
    else if (static_cast<unsigned char>(c) >= ' ')
      json += c;
    else
      json.append(escape, snprintf(escape, sizeof escape, "\\u%04x", c));
  }
  return json + '"';
}

std::string number(double value) {
  if (std::isnan(value)) return "\"NaN\"";
  if (std::isinf(value)) return value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  char text[32];
  std::string json(text, snprintf(text, sizeof text, "%.17g", value));
  // The user's code may have set a locale with a decimal comma.
  for (char& c : json) c = c == ',' ? '.' : c;
  return json;
}

template <class Item, class Write>
std::string list(const std::vector<Item>& items, Write write) {
  std::string json = "[";
  for (const Item& item : items) json += (json.size() > 1 ? "," : "") + write(item);
  return json + "]";
}

}  // namespace

Record& Record::raw(const char* key, std::string_view json) {
  if (!fields_.empty()) fields_ += ',';
  fields_.append(quoted(key)).append(":").append(json);
  return *this;
}

Record& Record::add(const char* key, std::string_view value) { return raw(key, quoted(value)); }
Record& Record::add(const char* key, const char* value) { return raw(key, quoted(value ? value : "")); }
Record& Record::add(const char* key, const Record& value) { return raw(key, value.json()); }
Record& Record::add(const char* key, double value) { return raw(key, number(value)); }
Record& Record::add(const char* key, const std::vector<double>& values) { return raw(key, list(values, number)); }

Record& Record::add(const char* key, const std::vector<Record>& values) {
  return raw(key, list(values, [](const Record& value) { return value.json(); }));
}

Record& Record::add(const char* key, const void* pointer) {
  char text[24];
  snprintf(text, sizeof text, "\"0x%zx\"", reinterpret_cast<size_t>(pointer));
  return raw(key, text);
}

}  // namespace icuda::native
