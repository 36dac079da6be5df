// SPDX-License-Identifier: GPL-2.0
/*
 * UNWIND_UPCALL_ATTACH: a profiler brings a runtime's callback to a process.
 *
 * The kernel maps the files that it is given where it is told to, and reads none of
 * them. mmap() and munmap() act on current->mm, so a worker borrows the address
 * space. A caller waits for that worker only so long, and may be killed meanwhile.
 */
#include <linux/anon_inodes.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/kthread.h>
#include <linux/mman.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "upcall.h"

#define UPCALL_ATTACH_PATIENCE	(5 * HZ)

/**
 * struct upcall_attachment - what one request has mapped and registered
 * @users: its holders together, each guest, and whoever waits for it
 * @holders: its descriptor, those that share it, and @kept
 * @kept: it stays until it is detached, or has no guest; under upcall_guests_lock
 * @guests: the processes that have it; under the same lock
 * @key: as in the request
 * @runtime: likewise
 * @mm: until @arrive has run: the first process
 * @cred: likewise: the caller's
 * @older: one with the same key that this holds instead, or NULL
 * @error: how @arrive went
 * @arrive: maps and registers it
 * @leave: undoes that everywhere, once it has no holder
 * @arrived: completed by the one
 * @left: and by the other
 * @nr_pieces: how many of @pieces have their file
 * @pieces: as in the request
 * @files: theirs
 */
struct upcall_attachment {
	refcount_t			users;
	refcount_t			holders;
	bool				kept;
	struct list_head		guests;
	u64				key;
	struct unwind_upcall_runtime	runtime;
	struct mm_struct		*mm;
	const struct cred		*cred;
	struct upcall_attachment	*older;
	int				error;
	struct work_struct		arrive;
	struct work_struct		leave;
	struct completion		arrived;
	struct completion		left;
	u32				nr_pieces;
	struct unwind_upcall_piece	pieces[UNWIND_UPCALL_MAX_PIECES];
	struct file			*files[UNWIND_UPCALL_MAX_PIECES];
};

/**
 * struct upcall_guest - an attachment in one process; under its mmap lock
 * @attachment: which
 * @mm: where
 * @of_attachment: in &upcall_attachment.guests, until that has begun to remove it
 * @of_mm: in &upcall_mm.guests, which upcall_guests_lock is also enough to read
 * @id: its registration, or 0
 * @active: that is in use
 * @news: recordings have not been told of its mappings
 */
struct upcall_guest {
	struct upcall_attachment	*attachment;
	struct mm_struct		*mm;
	struct list_head		of_attachment;
	struct list_head		of_mm;
	u32				id;
	bool				active;
	bool				news;
};

static DEFINE_SPINLOCK(upcall_guests_lock);

static void attachment_put(struct upcall_attachment *attachment)
{
	if (!refcount_dec_and_test(&attachment->users))
		return;

	while (attachment->nr_pieces)
		fput(attachment->files[--attachment->nr_pieces]);
	kfree(attachment);
}

/* Returns whether that was the last holder. */
static bool attachment_let_go(struct upcall_attachment *attachment)
{
	if (!refcount_dec_and_test(&attachment->holders))
		return false;
	queue_work(system_long_wq, &attachment->leave);
	return true;
}

static int attachment_await(struct completion *done)
{
	long ret = wait_for_completion_killable_timeout(done, UPCALL_ATTACH_PATIENCE);

	return ret > 0 ? 0 : ret ? -EINTR : -ETIMEDOUT;
}

/* As attachment_let_go(), and waits until it has left. */
static int attachment_release(struct upcall_attachment *attachment)
{
	int err;

	refcount_inc(&attachment->users);
	err = attachment_let_go(attachment) ? attachment_await(&attachment->left) : 0;
	attachment_put(attachment);
	return err;
}

static void attachment_keep(struct upcall_attachment *attachment)
{
	spin_lock(&upcall_guests_lock);
	if (!attachment->kept && !list_empty(&attachment->guests)) {
		attachment->kept = true;
		refcount_inc(&attachment->holders);
	}
	spin_unlock(&upcall_guests_lock);
}

/* Returns true if it was kept, and then the caller is that holder. */
static bool attachment_unkeep(struct upcall_attachment *attachment)
{
	bool kept = attachment->kept;

	lockdep_assert_held(&upcall_guests_lock);
	attachment->kept = false;
	return kept;
}

static struct upcall_guest *guest_add(struct upcall_attachment *attachment, struct mm_struct *mm)
{
	struct upcall_guest *guest = kzalloc_obj(*guest, GFP_KERNEL_ACCOUNT);

	if (!guest)
		return NULL;

	refcount_inc(&attachment->users);
	guest->attachment = attachment;
	guest->mm = mm;
	spin_lock(&upcall_guests_lock);
	list_add_tail(&guest->of_mm, &mm->upcall->guests);
	list_add_tail(&guest->of_attachment, &attachment->guests);
	spin_unlock(&upcall_guests_lock);
	return guest;
}

static void guest_free(struct upcall_guest *guest)
{
	scoped_guard(spinlock, &upcall_guests_lock)
		list_del(&guest->of_mm);
	attachment_put(guest->attachment);
	kfree(guest);
}

/* The first VMA from @addr on that is still piece @index, or a part of it. */
static struct vm_area_struct *guest_next_vma(const struct upcall_guest *guest, u32 index,
					     unsigned long addr)
{
	const struct unwind_upcall_piece *piece = &guest->attachment->pieces[index];
	const struct inode *inode = file_inode(guest->attachment->files[index]);
	struct vm_area_struct *vma;
	struct vma_iterator vmi;

	vma_iter_init(&vmi, guest->mm, max_t(u64, addr, piece->addr));
	for_each_vma_range(vmi, vma, piece->addr + piece->len)
		if (vma->vm_file && file_user_inode(vma->vm_file) == inode)
			return vma;
	return NULL;
}

/* The current address space is the guest's, and is locked for writing. */
static void guest_remove(struct upcall_guest *guest)
{
	struct mm_struct *mm = guest->mm;

	/* The second could fail, for lack of memory. */
	upcall_runtime_void(mm, guest->id);
	upcall_runtime_remove(mm->upcall, guest->id);
	guest->active = false;

	for (u32 i = 0; i < guest->attachment->nr_pieces; i++) {
		struct vm_area_struct *vma;
		unsigned long addr = 0;

		while ((vma = guest_next_vma(guest, i, addr))) {
			addr = vma->vm_end;
			do_munmap(mm, vma->vm_start, addr - vma->vm_start, NULL);
		}
	}
	guest_free(guest);
}

/* A guest whose address space the caller then holds. One that is exiting sees to itself. */
static struct upcall_guest *attachment_take_guest(struct upcall_attachment *attachment)
{
	struct upcall_guest *guest;

	spin_lock(&upcall_guests_lock);
	do {
		guest = list_first_entry_or_null(&attachment->guests, typeof(*guest),
						 of_attachment);
		if (guest)
			list_del_init(&guest->of_attachment);
	} while (guest && !mmget_not_zero(guest->mm));
	spin_unlock(&upcall_guests_lock);
	return guest;
}

static void attachment_leave(struct work_struct *work)
{
	struct upcall_attachment *attachment = container_of(work, typeof(*attachment), leave);
	struct upcall_guest *guest;

	wait_for_completion_state(&attachment->arrived, TASK_IDLE);
	if (attachment->older)
		attachment_release(attachment->older);

	/* A fork meanwhile adds another. */
	while ((guest = attachment_take_guest(attachment))) {
		struct mm_struct *mm = guest->mm;

		kthread_use_mm(mm);
		scoped_guard(mutex, &mm->upcall->attach_lock) {
			mmap_write_lock(mm);
			guest_remove(guest);
			mmap_write_unlock(mm);
		}
		kthread_unuse_mm(mm);
		mmput_async(mm);
	}
	complete(&attachment->left);
	attachment_put(attachment);
}

/*
 * Makes the current process a guest before anything is mapped, so that a child of
 * fork has no piece that is not accounted for. NULL if it shares an older attachment.
 */
static struct upcall_guest *attachment_admit(struct upcall_attachment *attachment)
{
	struct upcall_mm *um = current->mm->upcall;
	struct upcall_guest *guest;

	if (um->opted_out)
		return ERR_PTR(-EPERM);

	list_for_each_entry(guest, &um->guests, of_mm) {
		if (guest->active && guest->attachment->key == attachment->key &&
		    refcount_inc_not_zero(&guest->attachment->holders)) {
			attachment->older = guest->attachment;
			return NULL;
		}
	}

	for (u32 i = 0; i < attachment->nr_pieces; i++) {
		const struct unwind_upcall_piece *piece = &attachment->pieces[i];

		if (find_vma_intersection(current->mm, piece->addr, piece->addr + piece->len))
			return ERR_PTR(-EEXIST);
	}
	return guest_add(attachment, current->mm) ?: ERR_PTR(-ENOMEM);
}

/* Security modules judge this as the caller's own mmap(). */
static int attachment_map(const struct upcall_attachment *attachment)
{
	const struct cred *old = override_creds(attachment->cred);
	unsigned long ret = 0;

	for (u32 i = 0; i < attachment->nr_pieces && !IS_ERR_VALUE(ret); i++) {
		const struct unwind_upcall_piece *piece = &attachment->pieces[i];
		unsigned long type = piece->prot & PROT_WRITE ? MAP_SHARED : MAP_PRIVATE;

		ret = vm_mmap(attachment->files[i], piece->addr, piece->len, piece->prot,
			      type | MAP_FIXED_NOREPLACE, piece->offset);
	}
	revert_creds(old);
	return IS_ERR_VALUE(ret) ? ret : 0;
}

static int guest_activate(struct upcall_guest *guest)
{
	const struct upcall_attachment *attachment = guest->attachment;
	struct upcall_mm *um = guest->mm->upcall;
	int id;

	/* The program may have mapped over one already. */
	for (u32 i = 0; i < attachment->nr_pieces; i++) {
		struct vm_area_struct *vma = guest_next_vma(guest, i, 0);

		if (!vma || vma->vm_start > attachment->pieces[i].addr ||
		    vma->vm_end < attachment->pieces[i].addr + attachment->pieces[i].len)
			return -EEXIST;
	}

	id = upcall_runtime_add(um, &attachment->runtime);
	if (id < 0)
		return id;
	guest->id = id;
	guest->active = true;
	guest->news = true;
	/* This sends the next upcall by upcall_guests_announce(). */
	WRITE_ONCE(um->vdso, 0);
	return 0;
}

static int attachment_enter(struct upcall_attachment *attachment)
{
	struct mm_struct *mm = current->mm;
	struct upcall_guest *guest;
	int err;

	guard(mutex)(&mm->upcall->attach_lock);

	mmap_write_lock(mm);
	guest = attachment_admit(attachment);
	mmap_write_unlock(mm);
	if (IS_ERR_OR_NULL(guest))
		return PTR_ERR_OR_ZERO(guest);

	err = attachment_map(attachment);
	if (err)
		return err;

	mmap_write_lock(mm);
	err = guest_activate(guest);
	mmap_write_unlock(mm);
	return err;
}

static void attachment_arrive(struct work_struct *work)
{
	struct upcall_attachment *attachment = container_of(work, typeof(*attachment), arrive);

	kthread_use_mm(attachment->mm);
	attachment->error = attachment_enter(attachment);
	kthread_unuse_mm(attachment->mm);
	mmput_async(attachment->mm);
	put_cred(attachment->cred);
	complete_all(&attachment->arrived);
	attachment_put(attachment);
}

static int attachment_take_piece(struct upcall_attachment *attachment,
				 const struct unwind_upcall_piece __user *from)
{
	struct unwind_upcall_piece *piece = &attachment->pieces[attachment->nr_pieces];
	struct file *file;
	u32 extra;

	if (copy_from_user(piece, from, sizeof(*piece)))
		return -EFAULT;
	extra = piece->prot ^ PROT_READ;
	if ((extra && extra != PROT_WRITE && extra != PROT_EXEC) ||
	    !PAGE_ALIGNED(piece->addr | piece->len | piece->offset) || !piece->len ||
	    piece->addr >= TASK_SIZE_MAX || piece->len > TASK_SIZE_MAX - piece->addr)
		return -EINVAL;

	file = fget(piece->fd);
	if (!file)
		return -EBADF;
	attachment->files[attachment->nr_pieces++] = file;
	return S_ISREG(file_inode(file)->i_mode) ? 0 : -EBADF;
}

static struct mm_struct *attachment_target(pid_t tid)
{
	struct task_struct *task __free(put_task) = find_get_task_by_vpid(tid);

	return upcall_access(task);
}

/* On success it has one holder, and is on its way. */
static int attachment_start(struct upcall_attachment *attachment,
			    const struct unwind_upcall_attach *request)
{
	const struct unwind_upcall_piece __user *pieces = u64_to_user_ptr(request->pieces);
	int err = 0;

	for (u32 i = 0; !err && i < request->nr_pieces; i++)
		err = attachment_take_piece(attachment, pieces + i);
	if (err)
		return err;

	attachment->mm = attachment_target(request->tid);
	if (IS_ERR(attachment->mm))
		return PTR_ERR(attachment->mm);
	upcall_enable();
	if (!upcall_mm_get(attachment->mm, GFP_KERNEL_ACCOUNT)) {
		mmput_async(attachment->mm);
		return -ENOMEM;
	}

	refcount_set(&attachment->holders, 1);
	INIT_LIST_HEAD(&attachment->guests);
	INIT_WORK(&attachment->arrive, attachment_arrive);
	INIT_WORK(&attachment->leave, attachment_leave);
	init_completion(&attachment->arrived);
	init_completion(&attachment->left);
	attachment->key = request->key;
	attachment->cred = get_current_cred();
	refcount_inc(&attachment->users);
	queue_work(system_long_wq, &attachment->arrive);
	return 0;
}

static int attachment_close(struct inode *inode, struct file *file)
{
	attachment_release(file->private_data);
	return 0;
}

static const struct file_operations attachment_fops = {
	.release	= attachment_close,
};

/* Gives the holder of @attachment, which has arrived, to a new descriptor. */
static int attachment_install(struct upcall_attachment *attachment, u32 flags, u64 __user *addr)
{
	struct upcall_attachment *real = attachment->older ?: attachment;
	struct file *file;
	int fd;

	if (put_user(real->pieces[0].addr, addr))
		return -EFAULT;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	file = anon_inode_getfile("[unwind-attachment]", &attachment_fops, attachment, O_RDONLY);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	if (flags & UNWIND_UPCALL_ATTACH_KEEP)
		attachment_keep(real);
	fd_install(fd, file);
	return fd;
}

/* All but the pieces of @request is checked. Returns a descriptor. */
int upcall_attach(const struct unwind_upcall_attach *request,
		  const struct unwind_upcall_runtime *rt, u64 __user *addr)
{
	struct upcall_attachment *attachment;
	int ret;

	if (READ_ONCE(sysctl_perf_event_upcall) == UPCALL_NEVER)
		return -EOPNOTSUPP;
	attachment = kzalloc_obj(*attachment, GFP_KERNEL_ACCOUNT);
	if (!attachment)
		return -ENOMEM;

	refcount_set(&attachment->users, 1);
	attachment->runtime = *rt;
	ret = attachment_start(attachment, request);
	if (ret) {
		attachment_put(attachment);
		return ret;
	}

	ret = attachment_await(&attachment->arrived);
	if (ret) {
		attachment_let_go(attachment);
		return ret;
	}
	ret = attachment->error ?: attachment_install(attachment, request->flags, addr);
	if (ret < 0)
		attachment_release(attachment);
	return ret;
}

/* One that was kept, and whose holder the caller now is; or NULL. */
static struct upcall_attachment *attachment_find_kept(struct upcall_mm *um)
{
	struct upcall_attachment *found = NULL;
	struct upcall_guest *guest;

	spin_lock(&upcall_guests_lock);
	list_for_each_entry(guest, &um->guests, of_mm)
		if (!found && attachment_unkeep(guest->attachment))
			found = guest->attachment;
	spin_unlock(&upcall_guests_lock);
	return found;
}

int upcall_detach(pid_t tid)
{
	struct mm_struct *mm = attachment_target(tid);
	struct upcall_attachment *attachment;
	struct upcall_mm *um;
	int nr = 0, err = 0;

	if (IS_ERR(mm))
		return PTR_ERR(mm);

	/* After a wait in vain the others are let go too, and leave when they can. */
	um = READ_ONCE(mm->upcall);
	while (um && (attachment = attachment_find_kept(um))) {
		if (err)
			attachment_let_go(attachment);
		else
			err = attachment_release(attachment);
		nr++;
	}
	mmput_async(mm);
	return err ?: nr;
}

/* perf_event_mmap() speaks only of the current process, so one of its own threads tells. */
void upcall_guests_announce(struct mm_struct *mm)
{
	struct upcall_guest *guest;

	if (upcall_standing_in())
		return;

	list_for_each_entry(guest, &mm->upcall->guests, of_mm) {
		for (u32 i = 0; guest->news && i < guest->attachment->nr_pieces; i++) {
			struct vm_area_struct *vma = guest_next_vma(guest, i, 0);

			if (vma)
				perf_event_mmap(vma);
		}
		guest->news = false;
	}
}

/* What is mapped from @start to @end is about to go, or to be reprotected. */
void upcall_guests_changed(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct upcall_guest *guest;

	list_for_each_entry(guest, &mm->upcall->guests, of_mm) {
		for (u32 i = 0; guest->active && i < guest->attachment->nr_pieces; i++) {
			const struct unwind_upcall_piece *piece = &guest->attachment->pieces[i];

			if (start < piece->addr + piece->len && end > piece->addr) {
				upcall_runtime_void(mm, guest->id);
				guest->active = false;
			}
		}
	}
}

/* Both mmap locks are held. */
int upcall_guests_dup(struct mm_struct *mm, struct upcall_mm *old)
{
	struct upcall_guest *parent, *child;

	list_for_each_entry(parent, &old->guests, of_mm) {
		child = guest_add(parent->attachment, mm);
		if (!child)
			return -ENOMEM;
		child->id = parent->id;
		child->active = parent->active;
		child->news = parent->news;
	}
	return 0;
}

void upcall_guests_exit(struct upcall_mm *um)
{
	struct upcall_guest *guest, *next;

	list_for_each_entry_safe(guest, next, &um->guests, of_mm) {
		struct upcall_attachment *attachment = guest->attachment;

		scoped_guard(spinlock, &upcall_guests_lock) {
			list_del_init(&guest->of_attachment);
			if (list_empty(&attachment->guests) && attachment_unkeep(attachment))
				attachment_let_go(attachment);
		}
		guest_free(guest);
	}
}
