#!/bin/sh
# bind.sh MODULES BUILD: the part of install_test.py that runs in the VM, whose GPU has no driver.
set -eux
[ -d /run/vm ]
mount --bind "$1" "/lib/modules/$(uname -r)"
build=$2
PATH=$build/bin:/usr/sbin:/sbin:$PATH
devices=/sys/bus/pci/devices

driver_is() {
    [ "$(readlink $devices/0000:00:02.0/driver | sed 's|.*/||')" = "$1" ]
}

does_work() {
    driver_is cruller
    "$build/tests/kmod/ioctl_test" binds_part_of_a_buffer_anywhere
}

# refuses COMMAND NODE REASON: while this shell has the node open.
refuses() {
    exec 3<> "$2"
    # shellcheck disable=SC2086
    if cruller $1 2> /tmp/reason; then
        exit 1
    fi
    exec 3>&-
    grep "$3.*has $2 open" /tmp/reason
}

printf '#!/bin/sh\necho "$@" >> /tmp/initramfs\n' > /usr/sbin/update-initramfs
chmod +x /usr/sbin/update-initramfs
mkdir -p /etc/modprobe.d
: > /tmp/initramfs

# Loading takes nothing, and a device that is no Gen9 GPU is refused even when offered.
modprobe cruller
driver_is ''
echo cruller > $devices/0000:00:00.0/driver_override
echo 0000:00:00.0 > /sys/bus/pci/drivers_probe
[ ! -e $devices/0000:00:00.0/driver ]
echo > $devices/0000:00:00.0/driver_override
rmmod cruller

# At boot, udev asks for i915.
cruller bind --at-boot | grep 'console stays'
driver_is ''
modprobe i915
does_work

refuses unbind /dev/dri/renderD128 'is in use'
cruller unbind
driver_is i915
[ ! -e /etc/modprobe.d/cruller.conf ]
[ "$(wc -l < /tmp/initramfs)" = 2 ]
rmmod cruller

refuses bind /dev/dri/renderD128 'is in use'
refuses bind /dev/dri/card0 'drives a display'
refuses 'bind --at-boot' /dev/dri/card0 'drives a display'
[ ! -e /etc/modprobe.d/cruller.conf ]
driver_is i915
cruller bind | grep 'evicted the firmware console'
does_work
cruller unbind
driver_is i915
