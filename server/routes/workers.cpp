#include "server/routes/workers.hpp"

#include <fstream>
#include <utility>

#include "base/error.hpp"
#include "scheduler/kubernetes/worker_session.hpp"
#include "server/routes/handlers.hpp"

namespace wheelyard {
namespace {

Response turn_away() {
  Response response = text_response(401, "this needs the secret of a Job or an attempt that is under way");
  response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

std::string required(const Request& request, const std::string& name) {
  const std::string value = request.parameter(name).value_or("");
  if (value.empty() || value.size() > 253) throw InputError("`" + name + "` must have 1 to 253 characters");
  return value;
}

std::int64_t offset_of(const Request& request) {
  const auto offset = parse_count(required(request, "offset"));
  if (!offset) throw InputError("`offset` is not a number");
  return *offset;
}

Response give_next(const Request& request, Context& context) {
  const std::optional<ClusterJob> job = job_of_ticket(context.yard, presented_secret(request));
  if (!job) return turn_away();
  if (!claim_job(context.yard, job->name, required(request, "pod"), required(request, "holder"))) {
    return text_response(202, "another pod has this Job");
  }
  const std::optional<WorkOrder> order = next_order(context.yard, context.snapshot(), *job);
  return order ? json_response(200, to_message(*order)) : Response{204};
}

Response take_log(const WorkerSession& session, const Request& request, Context& /*context*/) {
  session.add_log(offset_of(request), request.body);
  return {204};
}

Reply take_wheel_part(const WorkerSession& session, const Request& request, Context& /*context*/) {
  return Receiver{[session, offset = offset_of(request)](std::string_view block, bool is_last) mutable {
    session.add_wheel_part(std::exchange(offset, offset + std::ssize(block)), block);
    return is_last ? std::optional(Response{204}) : std::nullopt;
  }};
}

Response take_report(const WorkerSession& session, const Request& request, Context& /*context*/) {
  session.take_report(parse_report(request.body));
  return {204};
}

Response send_source(const WorkerSession& session, const Request& /*request*/, Context& context) {
  const Path archive = session.packed_source(*context.plan.current());
  const auto file = std::make_shared<std::ifstream>(archive, std::ios::binary);
  const auto read = [file](std::int64_t offset, std::span<char> into) {
    file->clear();
    return static_cast<size_t>(file->seekg(offset).read(into.data(), std::ssize(into)).gcount());
  };
  return {200,
          {{"Content-Type", "application/x-tar"}},
          Stream{static_cast<std::int64_t>(file_size(archive)), read}};
}

Response send_own_wheel(const WorkerSession& session, const Request& request, Context& context) {
  const auto name = WheelName::parse(request.captures.at("file"));
  if (!name || !session.may_see(*name))
    return text_response(403, "that is no wheel of this attempt's release");
  return send_file(request, context);
}

Route for_attempt(std::string method, const std::string& path,
                  std::function<Reply(const WorkerSession&, const Request&, Context&)> handler,
                  BodyRule body = {}) {
  const auto with_session = [handler = std::move(handler)](const Request& request, Context& context) {
    const std::optional<WorkerSession> session = WorkerSession::open(context.yard, presented_secret(request));
    return session ? handler(*session, request, context) : turn_away();
  };
  return {std::move(method), "/worker/" + path, with_session, Access::unchecked, body};
}

}  // namespace

std::vector<Route> worker_routes() {
  return {{"POST", "/worker/next", give_next, Access::unchecked},
          for_attempt("GET", "source", send_source),
          for_attempt("GET", "files/{sha256}/{file}", send_own_wheel),
          for_attempt("PUT", "log", take_log, {kLargestPart}),
          for_attempt("PUT", "wheel", take_wheel_part, {kLargestWheel, /*is_streamed=*/true}),
          for_attempt("PUT", "report", take_report, {kLargestPart})};
}

}  // namespace wheelyard
