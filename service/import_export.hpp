// Takes the wheels of an export as they are: names, bytes, evidence and provenance.
#pragma once

#include "core/documents/export_manifest.hpp"
#include "service/import.hpp"

namespace wheelyard {

// The export's folder, if the path is a folder or a manifest.
std::optional<Path> export_folder(const Path& path);
// Throws InputError unless the folder holds a finished export.
std::vector<ExportedWheel> wheels_of_export(const Path& folder);

// A wheel that the yard has already gains any cells and evidence that it lacks. Throws InputError if the file
// is not what the manifest says, and Error if the yard has had that name with other bytes.
ImportedWheel import_exported(Yard& yard, const Path& folder, const ExportedWheel& exported,
                              std::string_view actor);

}  // namespace wheelyard
