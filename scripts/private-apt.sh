# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# An apt with the system's mirror and keys, but a state of its own: it needs no
# root and changes nothing in the system.

# private_apt FOLDER ARCHITECTURE SUITE...
# Afterwards `apt-get -c FOLDER/apt.conf` sees these suites, and nothing installed.
private_apt()
{
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
	local state=$1 architecture=$2 mirror suite

	# shellcheck disable=SC2016 # apt expands this
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	if [ -z "$mirror" ]; then
		echo "apt knows no Debian mirror: run 'apt-get update'" >&2
		return 1
	fi

	mkdir -p "$state"/{lists/partial,cache/archives/partial,sources.d}
	touch "$state/status"
	for suite in "${@:3}"; do
		echo "deb [signed-by=$keyring] $mirror $suite main"
	done >"$state/sources.list"

	# The system's hooks would update, or clean, the system's own caches.
	cat >"$state/apt.conf" <<-EOF
	#clear APT::Update::Post-Invoke;
	#clear APT::Update::Post-Invoke-Success;
	#clear APT::Architectures;
	APT::Architecture "$architecture";
	APT::Architectures { "$architecture"; };
	APT::Sandbox::User "$(id -un)";
	Acquire::Languages "none";
	Dir::Cache "$state/cache";
	Dir::Etc::SourceList "$state/sources.list";
	Dir::Etc::SourceParts "$state/sources.d";
	Dir::Log "$state";
	Dir::State::Extended_States "$state/extended_states";
	Dir::State::Lists "$state/lists";
	Dir::State::Status "$state/status";
	EOF
	apt-get -q -c "$state/apt.conf" --error-on=any update
}
