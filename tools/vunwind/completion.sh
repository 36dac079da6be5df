# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Completion for bash, and for zsh after bashcompinit. Subcommands and their
# options come from --help. Where nothing is offered, the shell offers files.

_vunwind_offer()
{
	local word

	for word; do
		[[ $word != "$current"* ]] || COMPREPLY+=("$word")
	done
}

# shellcheck disable=SC2046 # the lists are split into words on purpose
_vunwind()
{
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local program=${1/#\~\//$HOME/} subcommand=${COMP_WORDS[1]} help at

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_vunwind_offer $("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
		return
	fi
	help=$("$program" "$subcommand" --help 2>/dev/null) || return

	# Pass over the options, to the place where a command would start.
	for ((at = 2; at < COMP_CWORD; at++)); do
		[[ ${COMP_WORDS[at]} == -* ]] || break
		if [[ ${COMP_WORDS[at]} == -- ]]; then
			((at++))
			break
		elif [[ ${COMP_WORDS[at + 1]} == = ]]; then
			((at += 2))
		elif [[ $help =~ \ "${COMP_WORDS[at]}"(,\ --[a-z-]+)?\ [A-Z] ]]; then
			((at++))
		fi
	done
	if [[ $subcommand == record || $subcommand == run ]] && ((at <= COMP_CWORD)); then
		if ((at < COMP_CWORD)); then
			return
		elif [[ $current != -* ]]; then
			mapfile -t COMPREPLY < <(compgen -c -- "$current")
			return
		fi
	fi

	# bash splits --by=thread into three words.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	case $previous in
	--by)
		_vunwind_offer name thread process none ;;
	--format)
		_vunwind_offer $("$program" export --help |
			sed -n 's/^  \.[^ ]*\( -\)\? *\([a-z]*\).*/\2/p') ;;
	-p | --pid)
		_vunwind_offer $(cd /proc && echo [0-9]*) ;;
	*)
		[[ $current != -* ]] ||
			_vunwind_offer $(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help") ;;
	esac
}

complete -o default -F _vunwind vunwind
