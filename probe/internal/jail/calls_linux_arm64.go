package jail

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

var legacyMetadataCalls []uint32

var legacyWatchedCalls []watchedCall
