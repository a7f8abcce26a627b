#include "base/http_client.hpp"

#include <array>
#include <cstdlib>
#include <memory>
#include <span>

#include <curl/curl.h>
#include <unistd.h>

#include "base/certificates.hpp"

namespace wheelyard {
namespace {

// What the variable names, or else the first of these that exists.
const char* certificates_at(const char* variable, std::span<const char* const> places) {
  if (const char* named = std::getenv(variable); named != nullptr && *named != '\0') return named;
  for (const char* place : places) {
    if (access(place, R_OK) == 0) return place;
  }
  return nullptr;
}

// One request. Exceptions from the callbacks are carried over libcurl's C frames.
class HttpTransfer {
 public:
  explicit HttpTransfer(const HttpCall& call) : call_(call) {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    curl_.reset(started == CURLE_OK ? curl_easy_init() : nullptr);
    if (!curl_) throw Fault("libcurl cannot start");
    set_request();
    set_connection();
    set(CURLOPT_ERRORBUFFER, cause_.data());
    set(CURLOPT_WRITEFUNCTION, &HttpTransfer::on_data);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_XFERINFOFUNCTION, &HttpTransfer::on_tick);
    set(CURLOPT_XFERINFODATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
  }

  HttpAnswer perform() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (thrown_) std::rethrow_exception(thrown_);
    if (code != CURLE_OK && code != CURLE_ABORTED_BY_CALLBACK) {
      throw NoAnswer(cause_[0] != '\0' ? cause_.data() : curl_easy_strerror(code));
    }
    HttpAnswer answer{status(), std::move(body_)};
    for (curl_header* at = nullptr; (at = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, at));) {
      answer.headers.emplace_back(lower(at->name), at->value);
    }
    return answer;
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  void set_pem(CURLoption option, std::string pem) {
    curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
    if (!pem.empty()) set(option, &blob);
  }

  void set_request() {
    set(CURLOPT_URL, call_.url.c_str());
    set(CURLOPT_CUSTOMREQUEST, call_.method.c_str());
    for (const std::string& header : call_.headers) {
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    if (call_.method != "POST" && call_.method != "PUT") return;
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call_.body.size()));
    set(CURLOPT_POSTFIELDS, call_.body.empty() ? "" : call_.body.data());
  }

  // The program may have been compiled on another distribution, so libcurl's own paths are of no use.
  void set_authorities() {
    if (!call_.tls.authority.empty()) {
      set_pem(CURLOPT_CAINFO_BLOB, call_.tls.authority);
      set(CURLOPT_CAPATH, nullptr);
      return;
    }
    set(CURLOPT_CAINFO, certificates_at("SSL_CERT_FILE", kCertificateBundles));
    set(CURLOPT_CAPATH, certificates_at("SSL_CERT_DIR", std::array{"/etc/ssl/certs"}));
  }

  void set_connection() {
    if (!call_.unix_socket.empty()) set(CURLOPT_UNIX_SOCKET_PATH, call_.unix_socket.c_str());
    if (call_.proxy) set(CURLOPT_PROXY, call_.proxy->c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(call_.patience.count()));
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(call_.patience.count()));
    set_authorities();
    set_pem(CURLOPT_SSLCERT_BLOB, call_.tls.certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, call_.tls.key);
    set(CURLOPT_SSL_VERIFYPEER, call_.tls.verify ? 1L : 0L);
    set(CURLOPT_SSL_VERIFYHOST, call_.tls.verify ? 2L : 0L);
  }

  long status() {
    long code = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  template <typename Action>
  bool guarded(Action action) noexcept {
    try {
      return action();
    } catch (...) {
      thrown_ = std::current_exception();
      return false;
    }
  }

  static size_t on_data(char* data, size_t /*one*/, size_t size, HttpTransfer* self) {
    const auto deliver = [&] {
      if (self->call_.take && self->status() < 400) {
        self->call_.take({data, size});
      } else {
        self->body_.append(data, size);
      }
      return true;
    };
    return self->guarded(deliver) ? size : 0;
  }

  static int on_tick(HttpTransfer* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return self->guarded([&] { return !self->call_.go_on || self->call_.go_on(); }) ? 0 : 1;
  }

  const HttpCall& call_;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{nullptr, curl_easy_cleanup};
  std::string body_;
  std::exception_ptr thrown_;
};

}  // namespace

std::string HttpAnswer::header(std::string_view name) const {
  for (const auto& [sent, value] : headers) {
    if (sent == name) return value;
  }
  return {};
}

HttpAnswer send_http(const HttpCall& call) {
  return HttpTransfer(call).perform();
}

std::string url_escape(std::string_view query_value) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, query_value.data(), static_cast<int>(query_value.size())), curl_free);
  return escaped.get();
}

}  // namespace wheelyard
