// `?limit=`, `?after=` and the page that answers them. A wrong parameter throws InputError.
#pragma once

#include "base/error.hpp"
#include "base/json.hpp"
#include "server/http/http.hpp"

namespace wheelyard::api {

std::int64_t number_parameter(const Request& request, std::string_view name, std::int64_t fallback,
                              std::int64_t lowest, std::int64_t highest);

// The cursor that the last page gave, read by a parser that returns an optional.
template <typename Parser>
auto read_cursor(const Request& request, const Parser& parse) -> decltype(parse("")) {
  const std::string text = request.parameter("after").value_or("");
  if (text.empty()) return std::nullopt;
  if (auto cursor = parse(text)) return cursor;
  throw InputError(quote(text) + " is no cursor of this list", "set `after` to the `next` of the last page");
}

// Offer it items until it refuses one: that is how it knows that there is a next page.
class Page {
 public:
  Page(const Request& request, std::string_view plural);

  // How many items to fetch.
  int wanted() const { return limit_ + 1; }
  // `cursor` is where the list goes on after this item.
  bool add(const Json& item, std::string cursor);
  Response response() &&;

 private:
  int limit_;
  int count_ = 0;
  bool has_more_ = false;
  std::string body_;
  std::string cursor_;
};

}  // namespace wheelyard::api
