// Where a cluster's API server is, and how wheelyard proves itself there.
#pragma once

#include "base/files.hpp"
#include "base/http_client.hpp"

namespace wheelyard {

struct ClusterAccess {
  std::string server;  // "https://10.96.0.1:443"
  std::string space;   // the namespace
  ClientTls tls;
  std::optional<std::string> proxy;
  std::string token;
  Path token_file;  // read for each call, since its token is replaced while the program runs
};

// The current context of these files, of which the first to define a name wins. Throws InputError for a
// broken file, and for a kind of credential that is not supported.
ClusterAccess read_kubeconfig(const std::vector<Path>& files);

// From `kubeconfig` if it is given, else $KUBECONFIG, else the pod's service account, else ~/.kube/config.
ClusterAccess find_cluster_access(const Path& kubeconfig);

}  // namespace wheelyard
