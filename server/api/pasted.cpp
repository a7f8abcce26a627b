// The routes that read pasted text. They change nothing and keep nothing.
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "core/documents/views.hpp"
#include "diagnose/diagnose.hpp"
#include "resolver/guess/clues.hpp"
#include "server/api/handlers.hpp"

namespace wheelyard::api {
namespace {

template <typename Value>
Json clue_view(const std::optional<Value>& value) {
  return value ? Json(value->str()) : Json();
}

Json clues_view(const Clues& clues) {
  return {{"package", clue_view(clues.package)}, {"version", clue_view(clues.version)},
          {"torch", clue_view(clues.torch)},     {"cuda", clue_view(clues.cuda)},
          {"python", clue_view(clues.python)},   {"arch", clues.arch ? Json(to_string(*clues.arch)) : Json()},
          {"refusal", text_view(clues.refusal)}, {"caveat", text_view(clues.caveat)},
          {"gpu", clue_view(clues.gpu)}};
}

std::string_view pasted_text(const Request& request) {
  if (trim(request.body).empty()) throw InputError("the body is empty", "send the text itself as the body");
  require_plain_text(request.body, "the text");
  return request.body;
}

}  // namespace

Response identify(const Request& request, Context& context) {
  const Snapshot snapshot = context.snapshot();
  const Clues clues = read_clues(pasted_text(request), *snapshot.plan, *snapshot.index);
  return json_response(200, dump(clues_view(clues)));
}

Response diagnose(const Request& request, Context& context) {
  const std::string_view log = pasted_text(request);
  Diagnoser diagnoser;
  diagnoser.feed(log);
  const Diagnosis diagnosis = diagnoser.finish(Audience::own_machine);
  const Snapshot snapshot = context.snapshot();
  const Clues clues = read_clues(log, *snapshot.plan, *snapshot.index);
  const WayOut way_out = find_way_out(clues, diagnosis.cause, *snapshot.index);
  return json_response(200, dump({{"diagnosis", diagnosis_view(diagnosis)},
                                  {"environment", clues_view(clues)},
                                  {"cell", clue_view(way_out.cell)},
                                  {"candidates", spellings(way_out.candidates)},
                                  {"advice", way_out.advice}}));
}

}  // namespace wheelyard::api
