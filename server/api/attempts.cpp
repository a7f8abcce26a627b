#include "store/records/attempts.hpp"

#include <bit>

#include <nlohmann/json.hpp>

#include "core/documents/views.hpp"
#include "server/api/handlers.hpp"
#include "server/api/paging.hpp"
#include "server/routing/errors.hpp"
#include "store/records/logs.hpp"

namespace wheelyard::api {
namespace {

constexpr int kLongestCharacter = 4;
constexpr std::int64_t kLargestLogPart = 1 << 20;

std::optional<Attempt> named_attempt(const Request& request, Yard& yard) {
  const auto id = parse_count(request.captures.at("id"));
  auto attempt = id ? find_attempt(yard, *id) : std::nullopt;
  if (attempt) correct_abandoned(yard, {&*attempt, 1});
  return attempt;
}

Response no_such_attempt(const Request& request) {
  return error_response(
      request, 404,
      "there is no attempt " + quote(request.captures.at("id")) + "; /api/v1/attempts lists them");
}

// Drops the start of a UTF-8 character whose end has not been read.
void drop_partial_character(std::string& text) {
  for (size_t have = 1; have < kLongestCharacter && have <= text.size(); ++have) {
    const size_t length = std::countl_one(static_cast<unsigned char>(text[text.size() - have]));
    if (length == 1) continue;  // a continuation byte
    if (length > have) text.resize(text.size() - have);
    return;
  }
}

}  // namespace

Response list_attempts(const Request& request, Context& context) {
  Page page(request, "attempts");
  const auto id = request.parameter("cell");
  const auto cell = id ? std::optional(parse_cell(*id)) : std::nullopt;
  auto attempts =
      wheelyard::list_attempts(context.yard, cell, page.wanted(), read_cursor(request, parse_count));
  correct_abandoned(context.yard, attempts);
  for (const Attempt& attempt : attempts) page.add(attempt_view(attempt), std::to_string(attempt.id));
  return std::move(page).response();
}

Response show_attempt(const Request& request, Context& context) {
  const auto attempt = named_attempt(request, context.yard);
  return attempt ? json_response(200, dump(attempt_view(*attempt))) : no_such_attempt(request);
}

Response show_log(const Request& request, Context& context) {
  const auto attempt = named_attempt(request, context.yard);
  if (!attempt) return no_such_attempt(request);
  const bool running = attempt->outcome == Outcome::running;
  const std::int64_t size = log_size(context.yard, attempt->id);
  const std::int64_t offset = number_parameter(request, "offset", 0, 0, size);
  const std::int64_t limit =
      number_parameter(request, "limit", kLargestLogPart, kLongestCharacter, kLargestLogPart);

  std::string text = read_log(context.yard, attempt->id, offset, std::min(limit, size - offset));
  if (running || offset + std::ssize(text) < size) drop_partial_character(text);
  const std::int64_t next = offset + std::ssize(text);
  return json_response(200,
                       dump({{"text", text}, {"next_offset", next}, {"size", size}, {"running", running}}));
}

Response download_log(const Request& request, Context& context) {
  const auto attempt = named_attempt(request, context.yard);
  if (!attempt) return no_such_attempt(request);
  const std::int64_t size = log_size(context.yard, attempt->id);
  Response response = make_response(200, "text/plain; charset=utf-8", "");
  response.body =
      Stream{size, [&yard = context.yard, id = attempt->id, size](std::int64_t offset, std::span<char> into) {
               return read_log(yard, id, offset, std::min(std::ssize(into), size - offset))
                   .copy(into.data(), into.size());
             }};
  return response;
}

}  // namespace wheelyard::api
