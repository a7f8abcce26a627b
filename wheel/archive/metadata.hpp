// METADATA and WHEEL: fields in the form of e-mail headers, then an optional body.
#pragma once

#include <functional>

#include "base/text.hpp"

namespace wheelyard {

constexpr std::int64_t kMaxMetadataSize = 4 << 20;

// Keeps every byte that is not edited, but ends an unfinished last field. Field names ignore case.
class Fields {
 public:
  // Any text will do: as in Python, the body starts at the first line that is not part of a field.
  explicit Fields(std::string_view text);

  Strings values(std::string_view name) const;
  void remove(std::string_view name, const std::function<bool(const std::string&)>& if_value);
  // Goes after the last field of that name, or else after all.
  void add(std::string_view name, std::string_view value);
  // Takes the place of the fields of that name.
  void set(std::string_view name, const Strings& values);
  std::string str() const;

 private:
  struct Field {
    std::string name;  // in lower case
    std::string text;  // whole lines

    std::string value() const;
  };
  Field make_field(std::string_view name, std::string_view value) const;

  std::vector<Field> fields_;
  std::string body_;
};

}  // namespace wheelyard
