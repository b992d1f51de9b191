// Loads an export as TF Serving does, and runs each of its signatures: serving_loader EXPORT INPUTS OUTPUTS
// A tensor is a file with a TensorProto. It reads INPUTS/<input>, and writes OUTPUTS/<signature>/<output>.
#include <filesystem>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "tensorflow/c/c_api.h"
#include "tensorflow/cc/saved_model/constants.h"
#include "tensorflow/cc/saved_model/loader.h"

namespace tf = tensorflow;
using std::filesystem::path;

void Run(tf::Session& session, const tf::SignatureDef& signature, const path& inputs, const path& outputs) {
  std::vector<std::pair<std::string, tf::Tensor>> feeds;
  for (const auto& [name, info] : signature.inputs()) {
    tf::TensorProto proto;
    TF_CHECK_OK(tf::ReadBinaryProto(tf::Env::Default(), inputs / name, &proto));
    CHECK(feeds.emplace_back(info.name(), tf::Tensor()).second.FromProto(proto)) << name;
  }
  std::vector<std::string> names, fetches;
  for (const auto& [name, info] : signature.outputs()) {
    names.push_back(name);
    fetches.push_back(info.name());
  }
  std::vector<tf::Tensor> results;
  TF_CHECK_OK(session.Run(feeds, fetches, {}, &results));

  std::filesystem::create_directories(outputs);
  for (size_t index = 0; index < results.size(); ++index) {
    tf::TensorProto proto;
    results[index].AsProtoField(&proto);
    TF_CHECK_OK(tf::WriteBinaryProto(tf::Env::Default(), outputs / names[index], proto));
  }
}

int main(int count, char** arguments) {
  CHECK(count == 4) << "usage: serving_loader EXPORT INPUTS OUTPUTS";
  std::cout << TF_Version() << std::endl;
  tf::SavedModelBundle bundle;
  TF_CHECK_OK(tf::LoadSavedModel({}, {}, arguments[1], {"serve"}, &bundle));
  for (const auto& [name, signature] : bundle.GetSignatures()) {
    if (name != tf::kSavedModelInitOpSignatureKey) {
      Run(*bundle.GetSession(), signature, arguments[2], path(arguments[3]) / name);
    }
  }
}
