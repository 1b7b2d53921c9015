package main

import "runtime/debug"

// version is set by the release build.
var version string

// ourVersion falls back on what `go install` records: a tag, or a pseudo-version that ends in the commit.
func ourVersion() string {
	if version != "" {
		return version
	}
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return "dev"
	}
	return versionOf(build)
}

func versionOf(build *debug.BuildInfo) string {
	if build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			return "dev-" + setting.Value[:min(len(setting.Value), 12)]
		}
	}
	return "dev"
}
