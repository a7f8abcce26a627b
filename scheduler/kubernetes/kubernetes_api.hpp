// The calls that wheelyard makes to Kubernetes. packaging/kubernetes/access.yaml allows exactly these.
#pragma once

#include <stop_token>

#include "base/json.hpp"
#include "scheduler/kubernetes/credentials.hpp"

namespace wheelyard {

// The API server understood a call and said no, so that asking again will not help by itself.
class ApiRefusal : public Error {
 public:
  ApiRefusal(const std::string& message, std::string hint, long status)
      : Error(message, std::move(hint)), status_(status) {}
  long status() const { return status_; }

 private:
  long status_;
};

// Each call throws ApiRefusal, or Fault if the server is away or `stop` is requested.
class KubernetesApi {
 public:
  // `owner` is the value of the label that marks this yard's Jobs and pods.
  KubernetesApi(ClusterAccess access, std::string owner, std::stop_token stop);

  Json pod_template(const std::string& name) const;
  // Each of these returns an array.
  Json nodes() const;
  Json jobs() const;
  Json pods() const;
  Json failures_to_create() const;  // events: why a Job has no pod

  // Doing either twice is as good as once.
  void create_job(const Json& manifest) const;
  void delete_job(const std::string& name) const;  // with its pods

 private:
  Json call(const std::string& method, const std::string& path, const std::string& body = {},
            long tolerated = 0) const;
  Json list(const std::string& path_and_query) const;

  ClusterAccess access_;
  std::string core_;  // "/api/v1/namespaces/NAME"
  std::string jobs_;
  std::string ours_;  // the query that selects by the label
  std::stop_token stop_;
};

constexpr const char* kOwnerLabel = "wheelyard/yard";

}  // namespace wheelyard
