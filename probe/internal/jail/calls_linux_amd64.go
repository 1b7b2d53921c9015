package jail

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

var legacyMetadataCalls = []uint32{
	unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT,
}

var legacyWatchedCalls = []watchedCall{
	{unix.SYS_OPEN, opens, plain},
	{unix.SYS_MKDIR, makesDir, plain},
	{unix.SYS_STAT, looks, plain},
	{unix.SYS_LSTAT, looks, plain},
	{unix.SYS_ACCESS, looks, plain},
	{unix.SYS_UNLINK, removes, plain},
	{unix.SYS_RMDIR, removes, plain},
	{unix.SYS_CREAT, changes, plain},
	{unix.SYS_MKNOD, changes, plain},
	{unix.SYS_SYMLINK, changes, []pathArg{{none, 1}}},
	{unix.SYS_LINK, changes, []pathArg{{none, 0}, {none, 1}}},
	{unix.SYS_RENAME, changes, []pathArg{{none, 0}, {none, 1}}},
	{unix.SYS_CHMOD, changesMode, plain},
}
