package state

// Scope is a slab with a current record, in which operators keep their own few fields.
// A rule without a context has one such record. A context, or #groupwin, has one for each partition,
// and switches the operators between them by entering one.
type Scope struct {
	*Slab
	ID     ID
	Rec    Rec
	Parent *Scope
	Owner  Owner // the record of the parent that each record belongs to
}

const rootName = "rule"

// NewRootScope declares the scope that has one record.
func (s *Store) NewRootScope() *Scope {
	slab := s.NewSlab(rootName)
	slab.single = true
	return &Scope{Slab: slab}
}

// NewScope declares a scope inside another.
func (s *Scope) NewScope(name string) *Scope {
	slab := s.store.NewSlab(name)
	return &Scope{Slab: slab, Parent: s, Owner: s.Owning(slab)}
}

// Enter makes a record the current one, and its owners likewise.
func (s *Scope) Enter(id ID) {
	s.ID, s.Rec = id, s.At(id)
	if s.Owner.kept {
		s.Parent.Enter(s.Owner.Get(s.Rec))
	}
}

// Open makes a record under the parent's current one, and enters it.
func (s *Scope) Open() {
	s.ID, s.Rec = s.Alloc()
	if s.Parent != nil {
		s.Owner.Set(s.Rec, s.Parent.ID)
	}
}

// Owner is a field that says which record of another slab a record belongs to.
// The zero Owner takes no room and reads as 0, for when there is only one.
type Owner struct {
	ref  Ref
	kept bool
}

// Owner declares an owner field.
func (s *Slab) Owner(name string) Owner { return Owner{s.Ref(name), true} }

// Owning declares in another slab the field that ties its records to this scope's, if one is needed.
func (s *Scope) Owning(slab *Slab) Owner {
	if s.single {
		return Owner{}
	}
	return slab.Owner("scope")
}

// EnterOwner enters the record that owns rec.
func (s *Scope) EnterOwner(owner Owner, rec Rec) {
	if owner.kept {
		s.Enter(owner.Get(rec))
	}
}

// Get reads the field.
func (o Owner) Get(r Rec) ID {
	if !o.kept {
		return 0
	}
	return o.ref.Get(r)
}

// Set writes the field.
func (o Owner) Set(r Rec, id ID) {
	if o.kept {
		o.ref.Set(r, id)
	}
}
